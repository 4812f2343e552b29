
// The ways to choose, group and order sites.

const NONE = '[none]';

// Gives a function of a small number that works each answer out once.
function remembered(compute) {
  const answers = [];
  return number => answers[number] ??= compute(number);
}

function bucketName(bucket) {
  if (!bucket) return '0 B';
  const from = formatRoundBytes(2 ** (bucket - 1));
  return bucket === SIZE_BUCKETS - 1 ? `${from} and more` : `${from} up to ${formatRoundBytes(2 ** bucket)}`;
}

// A facet gives each site a list of values. Its name stands in the URL, with the values that a site must have.
// One with `menu` has a menu among the controls, and one with `overlaps` counts a site under several values.
function makeFacets(model) {
  const { columns } = model, orNone = values => values.length ? values : [NONE];
  const ofKind = valueOf => {
    const values = remembered(kind => [valueOf(model.kinds[kind]) || NONE]);
    return row => values(columns.kind[row]);
  };
  const ofLabels = valuesOf => {
    const values = remembered(set => orNone(valuesOf(model.labelSets[set])));
    return row => values(columns.label_set[row]);
  };
  const ofLabel = key => ofLabels(labels => labels.filter(label => label.startsWith(`${key}=`)).map(label => label.slice(key.length + 1)));
  const lineOrName = remembered(frame => model.lineOf(frame) || model.nameOf(frame));
  const ofTitle = valueOf => row => {
    const title = model.titleOf(columns.stack[row]);
    return [title === undefined ? model.gapOf(row) : valueOf(title)];
  };
  const callerOf = remembered(entry => {
    const row = model.entries.first_row[entry], kind = model.kindOf(row), frames = model.framesOfEntry(entry);
    return [[frames.map(frame => model.nameOf(frame)).join(' ← ') || model.gapOf(row), frames.length && model.lineOf(model.entries.title[entry] - 1),
      kind.work, kind.program, ...['streamed', 'worker', 'scanned'].filter(flag => kind[flag])].filter(Boolean).join(' · ')];
  });
  const linesOf = row => {
    const lines = [];
    for (const stack of model.stacksOf(row)) for (const frame of model.framesOf(stack)) lines.push(lineOrName(frame));
    return orNone(lines);
  };
  const direction = ofKind(kind => kind.direction), sizeName = remembered(bucketName);
  return [
    { name: 'line', title: 'Source line', hint: 'Your line that is nearest to the codec.', isCode: true, valuesOf: ofTitle(lineOrName) },
    { name: 'through', title: 'Line on the stack', hint: 'A site counts for every line of its stack.', isCode: true, overlaps: true, valuesOf: linesOf },
    { name: 'function', title: 'Function', isCode: true, valuesOf: ofTitle(remembered(frame => model.nameOf(frame))) },
    { name: 'caller', title: 'Caller', hint: 'Sites that differ only far from the codec are one.', isCode: true, valuesOf: row => callerOf(columns.entry[row]) },
    { name: 'codec', title: 'Codec', menu: true, valuesOf: ofKind(kind => kind.codec) },
    { name: 'setting', title: 'Setting', valuesOf: ofKind(kind => kind.setting) },
    { name: 'direction', title: 'Direction', menu: true,
      valuesOf: row => model.kindOf(row).scanned && model.labelsOf(row).includes('direction=unknown') ? ['unknown'] : direction(row) },
    { name: 'program', title: 'Program', menu: true, valuesOf: ofKind(kind => kind.program) },
    { name: 'process', title: 'Process', menu: true, valuesOf: ofLabel('pid') },
    { name: 'thread', title: 'Thread', menu: true, valuesOf: ofLabel('thread') },
    { name: 'label', title: 'Label', menu: true, overlaps: true, hint: 'A site counts for each of its labels.',
      valuesOf: ofLabels(labels => labels.filter(label => !/^(thread=|pid=|direction=unknown$)/.test(label))) },
    { name: 'finding', title: 'Finding', menu: true, overlaps: true, hint: 'All of a site counts, for each of its findings.',
      valuesOf: row => orNone(model.findingsAt(row).map(finding => finding.kind)) },
    { name: 'size', title: 'Some calls of', isFilterOnly: true,
      valuesOf: row => model.recordsOf(row, 'sizes_end').map(record => sizeName(model.sizes.bucket[record])) },
  ];
}

// A map from each value to its sites.
function groupByFacet(rows, facet) {
  const groups = new Map();
  for (const row of rows) {
    for (const value of facet.valuesOf(row)) {
      const group = groups.get(value);
      if (!group) groups.set(value, [row]);
      else if (group.at(-1) !== row) group.push(row);
    }
  }
  return groups;
}

// An order compares groups of sites by a `key`, which is null where unknown, or else by their names.
const ORDERS = [
  ...MEASURES.map(measure => ({ name: measure.name, measure, key: (model, rows) => model.sumOf(rows, measure.field) })),
  { name: 'ratio', title: 'Ratio', key: (model, rows) => model.ratioOf(rows) || null },
  { name: 'size', title: 'Typical size', key: (model, rows) => model.typicalSizeOf(rows) || null },
  { name: 'name', title: 'Name', isAscending: true },
];
const orderTitle = order => (order.measure ?? order).title;

// From the URL's "ratio" or "-ratio", which is its reverse. Any other goes by the measure.
function parseOrder(text, measure) {
  const isReversed = text.startsWith('-');
  const by = ORDERS.find(order => order.name === text.slice(+isReversed)) ?? ORDERS.find(order => order.measure === measure);
  const ascending = isReversed !== !!by.isAscending, sign = ascending ? 1 : -1;
  // What is unknown comes last, whichever way the rest goes.
  return { by, isReversed, ascending, compare: (a, b) => (a === null) - (b === null) || sign * ((a > b) - (a < b)) };
}

// Gives a test of a site, and of a step of the flame graph, for a text in lower case.
function makeSearch(model, paths, query) {
  const matchesStep = Uint8Array.from(paths.searchTexts(), text => text.includes(query)), kind = query.replaceAll(' ', '-');
  const hasMatch = (steps, from, to) => {
    for (let at = from; at < to; at++) if (matchesStep[steps[at]]) return true;
    return false;
  };
  // The text report writes a setting as "zstd:3,21".
  const algorithmOf = row => `${model.kindOf(row).setting.replace(' level ', ':')},${model.columns.smallest_window_log[row]}`;
  // A path lacks the frames of the runtime, and the other stacks of a stream.
  const matchesRow = row => hasMatch(paths.steps, paths.starts[row], paths.starts[row + 1]) ||
    model.stacksOf(row).some(stack => hasMatch(model.stackFrames, model.stackStarts[stack], model.stackStarts[stack + 1])) ||
    model.findingsAt(row).some(finding => finding.kind.includes(kind)) || (query.includes(':') && algorithmOf(row).startsWith(query));
  return { matchesRow, matchesStep };
}
