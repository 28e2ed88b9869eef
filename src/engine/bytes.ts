/** Up to this many bytes are copied sooner by a loop than by a call. */
const SHORT_COPY = 128;

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Memory between which very many short pieces are copied. */
export class Bytes {
  readonly view: DataView;
  private readonly memory: ArrayBufferLike;
  private readonly origin: number;

  constructor(private readonly array: Uint8Array) {
    this.view = viewOf(array);
    this.memory = array.buffer;
    this.origin = array.byteOffset;
  }

  copy(from: number, length: number, target: Bytes, to: number): void {
    const { view } = this;
    const out = target.view;
    if (length > SHORT_COPY)
      target.array.set(new Uint8Array(this.memory, this.origin + from, length), to);
    else if (length < 4)
      for (let at = 0; at < length; at++) out.setUint8(to + at, view.getUint8(from + at));
    else {
      const last = length - 4;
      for (let at = 0; at < last; at += 4)
        out.setInt32(to + at, view.getInt32(from + at, true), true);
      out.setInt32(to + last, view.getInt32(from + last, true), true);
    }
  }
}
