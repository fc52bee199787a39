export const $ = (selector) => document.querySelector(selector);

/** Makes an element. Strings become text, never markup. */
export function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}
