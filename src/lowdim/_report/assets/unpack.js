// The data that lowdim wrote into the page; packing.py is the other half.

const REPORT = JSON.parse(byId("report-data").textContent);

const ARRAY_TYPES = {
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  int16: Int16Array,
  int32: Int32Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** The typed array or list behind a reference, or null for none. */
async function unpack(reference) {
  if (!reference) return null;
  const letters = atob(byId(`pack-${reference.pack}`).textContent);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  const content = new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate")));
  return reference.type === "json" ? content.json() : new ARRAY_TYPES[reference.type](await content.arrayBuffer());
}
