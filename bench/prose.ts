const COMMON = ("the of and to a in is that for it with as was on be at by this have from or one " +
  "not but what all were when we there can an your which their if do will each about how up out " +
  "order customer refund store price delivery account report status payment week item total")
  .split(" ");
const ONSETS = "b c d f g h j k l m n p r s t v w br ch cl cr dr fl gr pl pr sh sp st th tr".split(
  " ",
);
const RIMES = "a e i o u ar en er al an at ed el es et ic in is on or ou ing ion ent ure ly".split(
  " ",
);
const VOCABULARY_SIZE = 8000;

/** Seeded ids, numbers and text whose words follow Zipf's law, so that it compresses as prose does. */
export class Prose {
  #state: number;
  readonly #words: string[] = [...COMMON];

  constructor(seed: number) {
    this.#state = seed;
    while (this.#words.length < VOCABULARY_SIZE) {
      const syllables = Array.from(
        { length: this.int(1, 3) },
        () => this.pick(ONSETS) + this.pick(RIMES),
      );
      this.#words.push(syllables.join(""));
    }
  }

  /** SplitMix32. */
  random(): number {
    let bits = this.#state = this.#state + 0x9e3779b9 | 0;
    bits = Math.imul(bits ^ bits >>> 16, 0x21f0aaad);
    bits = Math.imul(bits ^ bits >>> 15, 0x735a2d97);
    return ((bits ^ bits >>> 15) >>> 0) / 2 ** 32;
  }

  int(min: number, max: number): number {
    return min + Math.floor(this.random() * (max - min + 1));
  }

  pick<T>(items: readonly T[]): T {
    return items[this.int(0, items.length - 1)];
  }

  hex(bytes: number): string {
    let hex = "";
    while (hex.length < bytes * 2) hex += this.int(1, 2 ** 32 - 1).toString(16).padStart(8, "0");
    return hex.slice(0, bytes * 2);
  }

  text(words: number): string {
    const picked = Array.from({ length: words }, () => {
      const word = this.#words[Math.floor(VOCABULARY_SIZE ** this.random()) - 1];
      return this.random() < 0.08 ? `${word}.` : word;
    });
    return picked.join(" ");
  }
}
