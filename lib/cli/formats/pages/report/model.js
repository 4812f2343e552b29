
// The data of report_data.c, arranged for drawing. A site is the number of its row, costliest first, and its
// figures are in columns. Objects are made only for what is shown, since there may be 100,000 sites.

// Its title, which says what time the profile has, is set by the model.
const TIME = { name: 'time', field: 'cpu_ns', noun: 'time', format: formatTime };
const CALLS = { name: 'calls', field: 'calls', title: 'Calls', noun: 'calls', format: formatCount };
const UNCOMPRESSED = { name: 'uncompressed', field: 'uncompressed_bytes', title: 'Uncompressed', noun: 'uncompressed bytes', format: formatBytes };
const COMPRESSED = { name: 'compressed', field: 'compressed_bytes', title: 'Compressed', noun: 'compressed bytes', format: formatBytes };
const MEASURES = [TIME, CALLS, UNCOMPRESSED, COMPRESSED];

const ESTIMATED_FIELDS = [...MEASURES.map(measure => measure.field), 'time_ns'];
const ADDITIVE_FIELDS = [...ESTIMATED_FIELDS, 'samples', 'errors', 'failed_time_ns', 'ended_frames'];
// What holds for a sum if it holds for any of its sites.
const PARTIAL_FLAGS = ['partlyUntimed', 'partlyCpu', 'partlyElapsed', 'partlyIncomplete', 'scanned', 'counted'];
const SIZE_BUCKETS = 32;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item), group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

function numbersBetween(first, end) {
  const numbers = [];
  for (let number = first; number < end; number++) numbers.push(number);
  return numbers;
}

// From records.h. Without records there are no fields, and then any column is empty.
function columnsOf({ fields, values }) {
  const count = values.length / fields.length || 0, columns = fields.map(() => new Float64Array(count));
  for (let record = 0, next = 0; record < count; record++)
    for (let field = 0; field < fields.length; field++) columns[field][record] = values[next++];
  const named = { count, ...Object.fromEntries(fields.map((field, index) => [field, columns[index]])) };
  return count ? named : new Proxy(named, { get: (_, field) => named[field] ?? [] });
}

const codecAndDirection = item => `${item.codec} ${item.direction}`;
const timeTitle = group => !group.partlyElapsed ? 'CPU time' : group.partlyCpu ? 'CPU or elapsed time' : 'Elapsed time';

class Model {
  constructor(data) {
    const { frames, stacks, stack_frames, rows, sizes, other_stacks, entries, waste, label_sets, ...rest } = data;
    Object.assign(this, rest, { frames: columnsOf(frames), stacks: columnsOf(stacks), columns: columnsOf(rows),
      sizes: columnsOf(sizes), otherStacks: columnsOf(other_stacks), entries: columnsOf(entries) });
    this.labelSets = label_sets.map(labels => labels.map(([key, value]) => `${key}=${value}`));
    this.rows = numbersBetween(0, this.columns.count);
    this.unpackStacks(stack_frames.values);
    this.placeWaste(columnsOf(waste));
    // The costliest codecs get the hues that are easiest to tell apart.
    const codecs = new Set([...this.kinds, ...this.totals].map(item => item.codec));
    this.hues = new Map([...codecs].map((codec, index) => [codec, HUES[index % HUES.length]]));
    this.all = this.combine(this.rows);
    TIME.title = timeTitle(this.all);
  }

  // All stacks are in `stackFrames`, each from its outermost frame.
  unpackStacks(ownFrames) {
    const { count, shared, depth } = this.stacks, starts = this.stackStarts = new Int32Array(count + 1);
    for (let stack = 0; stack < count; stack++) starts[stack + 1] = starts[stack] + depth[stack];
    const frames = this.stackFrames = new Int32Array(starts[count]);
    for (let stack = 0, next = 0; stack < count; stack++) {
      if (stack) frames.copyWithin(starts[stack], starts[stack - 1], starts[stack - 1] + shared[stack]);
      for (let at = starts[stack] + shared[stack]; at < starts[stack + 1]; at++) frames[at] = ownFrames[next++];
    }
  }

  // A finding is of an entry. Its `weights` tell how the waste is spread over the entry's sites.
  placeWaste(waste) {
    this.findingsOfRow = new Map();
    for (const finding of this.findings) finding.weights = new Map();
    for (let index = 0; index < waste.count; index++) {
      const finding = this.findings[waste.finding[index]], row = waste.row[index];
      finding.weights.set(row, waste.weight[index]);
      this.findingsOfRow.set(row, [...this.findingsAt(row), finding]);
    }
  }

  findingsAt(row) { return this.findingsOfRow.get(row) ?? []; }
  kindOf(row) { return this.kinds[this.columns.kind[row]]; }
  labelsOf(row) { return this.labelSets[this.columns.label_set[row]]; }
  framesOf(stack) { return this.stackFrames.subarray(this.stackStarts[stack], this.stackStarts[stack + 1]); }

  // The frame that a stack is called by, or undefined if it is empty.
  titleOf(stack) {
    return this.stacks.depth[stack] ? this.stackFrames[this.stackStarts[stack + 1] - 1 - this.stacks.title_depth[stack]] : undefined;
  }

  // The numbers of a site's records in the table whose ends are in this column.
  recordsOf(row, endField) {
    const ends = this.columns[endField];
    return numbersBetween(row ? ends[row - 1] : 0, ends[row]);
  }

  // The stacks at which a site's streams are worked on, but for its own. The costliest come first.
  otherStacksOf(row) {
    const { stack, cpu_ns } = this.otherStacks, records = this.recordsOf(row, 'other_stacks_end');
    return !records.length ? [] : Array.from(groupBy(records, record => stack[record]),
      ([number, same]) => ({ stack: number, cpu_ns: same.reduce((sum, record) => sum + cpu_ns[record], 0) }))
      .filter(other => other.stack !== this.columns.stack[row]).sort((a, b) => b.cpu_ns - a.cpu_ns);
  }

  stacksOf(row) { return [this.columns.stack[row], ...this.otherStacksOf(row).map(other => other.stack)]; }

  // What stands for the frames that a site lacks, or nothing.
  gapOf(row) {
    const kind = this.kindOf(row);
    return kind.overflow ? '[table full]' : this.stacks.depth[this.columns.stack[row]] ? kind.stack_cut && '[cut]'
      : !kind.scanned ? '[no stack]' : kind.stack_cut ? '[cut inside the codec]' : '[whole program]';
  }

  frameText(frame, field) { return this.strings[this.frames[field][frame]]; }
  roleOf(frame) { return this.frameText(frame, 'role'); }

  // With its file, if functions in other files have the name too.
  nameOf(frame) {
    return this.frameText(frame, 'name') + (this.frames.namesakes[frame] ? ` (${this.frameText(frame, 'file')})` : '');
  }

  // As "app.py:12", or empty.
  lineOf(frame) {
    const file = this.frameText(frame, 'file'), line = this.frames.line[frame];
    return file && line ? `${file}:${line}` : file;
  }

  sumOf(rows, field) {
    const column = this.columns[field];
    let sum = 0;
    for (let index = 0; index < rows.length; index++) sum += column[rows[index]];
    return sum;
  }

  ratioOf(rows) {
    const compressed = this.sumOf(rows, 'ratio_compressed_bytes');
    return compressed ? this.sumOf(rows, 'ratio_uncompressed_bytes') / compressed : 0;
  }

  typicalSizeOf(rows) {
    const field = this.sumOf(rows, 'ended_frames') ? 'ended_frames' : 'open_frames', frames = this.sumOf(rows, field);
    return frames ? Math.exp(this.sumOf(rows, `${field}_log_size`) / frames) : 0;
  }

  // Adds sites up, as ct_site_add does.
  combine(rows) {
    const sum = { rows, stderr: {}, allowance: {}, ratio: this.ratioOf(rows), typical_size: this.typicalSizeOf(rows) };
    for (const field of ADDITIVE_FIELDS) sum[field] = this.sumOf(rows, field);
    for (const field of ESTIMATED_FIELDS) {
      const errors = this.columns[`${field}_stderr`], allowances = this.columns[`${field}_allowance`];
      let variance = 0, allowance = 0;
      for (const row of rows) {
        variance += errors[row] ** 2;
        // The sites share the allowance for unsampled calls, so a sum takes it once.
        allowance = Math.max(allowance, allowances[row]);
      }
      sum.allowance[field] = allowance;
      sum.stderr[field] = Math.sqrt(variance + allowance ** 2);
    }
    const kinds = new Set();
    for (const row of rows) kinds.add(this.kindOf(row));
    sum.kinds = [...kinds];
    sum.exact = sum.kinds.every(kind => kind.exact);
    for (const flag of PARTIAL_FLAGS) sum[flag] = sum.kinds.some(kind => kind[flag]);
    sum.incomplete = sum.partlyIncomplete;
    return sum;
  }

  callSizesOf(rows) {
    const sizes = new Array(SIZE_BUCKETS).fill(0), { bucket, calls } = this.sizes, ends = this.columns.sizes_end;
    for (const row of rows)
      for (let record = row ? ends[row - 1] : 0; record < ends[row]; record++) sizes[bucket[record]] += calls[record];
    return sizes;
  }

  // As ct_share_of_all_cpu: 0 if it cannot be told.
  shareOfCpu(cpu_ns) { return this.meta.has_share_of_cpu ? Math.min(cpu_ns / this.meta.cpu_ns, 1) : 0; }

  // The frames near the codec that the sites of an entry share, as answer.h has them.
  framesOfEntry(entry, fields = ['unnamed', 'title', 'caller']) {
    return fields.map(field => this.entries[field][entry] - 1).filter(frame => frame >= 0);
  }
}
