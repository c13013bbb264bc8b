// Reads what pack.c writes.

/** @typedef {[offset: number, count: number]} Column */

/** @param {string} base64 */
async function inflate(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

export class Pack {
  /** @param {Element} element */
  static async open(element) {
    return new Pack(await inflate(element.textContent ?? ""));
  }

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    const end = bytes.indexOf(0);
    this.json = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
    this.bytes = bytes.subarray(end + 1);
  }

  /**
   * Reads a column whose numbers fit in 32 bits.
   * @param {Column} column
   */
  ids([at, count]) {
    const { bytes } = this;
    const numbers = new Uint32Array(count);
    for (let i = 0; i < count; i++) {
      let number = 0;
      let shift = 0;
      for (; bytes[at] & 0x80; shift += 7) number |= (bytes[at++] & 0x7f) << shift;
      numbers[i] = number | (bytes[at++] << shift);
    }
    return numbers;
  }

  /**
   * Reads several columns of 32-bit numbers.
   * @template {string} Key
   * @param {Record<string, Column>} columns
   * @param {readonly Key[]} keys
   */
  idColumns(columns, keys) {
    const read = keys.map((key) => [key, this.ids(columns[key])]);
    return /** @type {Record<Key, Uint32Array>} */ (Object.fromEntries(read));
  }

  /**
   * Reads a delta-encoded column.
   * @param {Column} column
   */
  steps(column) {
    const numbers = this.ids(column);
    for (let i = 1; i < numbers.length; i++) numbers[i] += numbers[i - 1];
    return numbers;
  }

  /** @param {Column} column */
  amounts([at, count]) {
    const { bytes } = this;
    const numbers = new Float64Array(count);
    for (let i = 0; i < count; i++) {
      let number = 0;
      let scale = 1;
      for (; bytes[at] & 0x80; scale *= 0x80) number += (bytes[at++] & 0x7f) * scale;
      numbers[i] = number + bytes[at++] * scale;
    }
    return numbers;
  }
}
