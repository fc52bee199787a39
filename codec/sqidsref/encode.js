// Reads [{Alphabet, MinLength, Blocklist, IDs}] on stdin, and prints for each the texts that the official
// package gives, with "" where every spelling is blocked.
import { readFileSync } from "node:fs";
import Sqids from "sqids";

// The package stops at 2^53. Past that it is handed the ID's remainder, which picks the same rotation, and
// only its base conversion is replaced.
class WideSqids extends Sqids {
  encodeWide(id) {
    this.id = id;
    return this.encode([Number(id % BigInt(this.alphabet.length))]);
  }

  toId(_, digits) {
    const base = BigInt(digits.length);
    const spell = (n) => (n === 0n ? "" : spell(n / base) + digits[n % base]);
    return spell(this.id);
  }
}

const texts = JSON.parse(readFileSync(0, "utf8")).map(({ Alphabet, MinLength, Blocklist, IDs }) => {
  const options = {
    alphabet: Alphabet || undefined,
    minLength: MinLength,
    blocklist: Blocklist ? new Set(Blocklist) : undefined,
  };
  const [plain, wide] = [new Sqids(options), new WideSqids(options)];
  return IDs.map(BigInt).map((id) => {
    try {
      return id <= Number.MAX_SAFE_INTEGER ? plain.encode([Number(id)]) : wide.encodeWide(id);
    } catch (error) {
      if (!error.message.includes("max attempts")) throw error;
      return "";
    }
  });
});
process.stdout.write(JSON.stringify(texts));
