// Values into the engine's vectors.
import type { Vector } from '@duckdb/node-bindings';
import { childTypes } from '../../protocol/types.js';
import type { DataType } from '../../protocol/types.js';
import { duckdb } from '../engine.js';
import { packed } from './packed.js';
import type { PackedLists, VectorValues } from './packed.js';
import { writeBytes } from './string-vectors.js';
import { copyInto } from './vectors.js';

function writeValidity(vector: Vector, bits: Uint8Array | undefined): void {
  if (!bits) return;
  duckdb().vector_ensure_validity_writable(vector);
  duckdb().copy_data_to_vector_validity(vector, 0, bits.buffer as ArrayBuffer, 0, bits.length);
}

function writeLists(vector: Vector, type: DataType, { offsets, items }: PackedLists): void {
  const api = duckdb();
  // Each list is an offset and a length, of two words each.
  const entries = new Uint32Array((offsets.length - 1) * 4);
  for (let row = 0; row + 1 < offsets.length; row++) {
    entries[row * 4] = offsets[row]!;
    entries[row * 4 + 2] = offsets[row + 1]! - offsets[row]!;
  }
  copyInto(vector, entries);
  const count = offsets.at(-1)!;
  api.list_vector_reserve(vector, count);
  api.list_vector_set_size(vector, count);
  // The entries of a map are structs, whose members are the map's own child types.
  if (count > 0)
    writeVector(
      api.list_vector_get_child(vector),
      type.kind === 'array' ? type.element : type,
      items,
    );
}

export function writeVector(vector: Vector, type: DataType, values: VectorValues): void {
  const content = packed(type, values);
  if ('data' in content) copyInto(vector, content.data);
  else if ('bytes' in content) writeBytes(vector, content);
  else if ('items' in content) writeLists(vector, type, content);
  else if ('members' in content)
    childTypes(type).forEach((member, index) =>
      writeVector(duckdb().struct_vector_get_child(vector, index), member, content.members[index]!),
    );
  else
    content.long.forEach((value, row) => {
      if (value !== null)
        duckdb().vector_assign_string_element_len(vector, row, Buffer.from(value));
    });
  writeValidity(vector, content.validity);
}
