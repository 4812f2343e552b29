
// The figures and names of a site, or of a sum of sites, as the whole report shows them.

const codecTag = (model, codec, text) => tinted(make('span.codec', text), model.hues.get(codec));
const findingTitle = kind => kind.replaceAll('-', ' ').replace(/^./, letter => letter.toUpperCase());

function figure(group, value, format, error = 0) {
  const rough = isRough(group, value, error), interval = formatInterval(value, error);
  return make(rough ? 'span.figure.rough' : 'span.figure', (rough ? '~' : '') + format(value),
    interval && make('span.interval', ` ${interval}`));
}

function estimate(group, measure) {
  const value = group[measure.field];
  if (measure !== TIME && !group.kinds.some(kind => kind.counted && !kind.worker)) return '–';
  if (measure !== TIME && group.scanned) return make('span', 'at least ', figure(group, value, measure.format, group.stderr[measure.field]));
  // A few long calls may share their stack with any number of cheap ones that were not sampled.
  if (measure === CALLS && group.allowance.calls > value) return make('span', `at least ${formatCount(group.samples)}`);
  const shown = figure(group, value, measure.format, group.stderr[measure.field]);
  if (measure !== TIME || !group.partlyUntimed) return shown;
  return value ? make('span', 'at least ', shown) : make('span.quiet', 'unknown');
}

// Of the whole profile, whatever the view.
function share(model, group, measure) {
  const value = group[measure.field];
  if (!model.all[measure.field] || (measure === TIME ? group.partlyUntimed && !value : !group.counted)) return '–';
  return (isRough(group, value, group.stderr[measure.field]) ? '~' : '') + formatPercent(value / model.all[measure.field]);
}

function shareWithBar({ model, measure }, group) {
  const bar = make('span.bar'), [{ codec }] = group.kinds;
  if (group.kinds.every(kind => kind.codec === codec)) tinted(bar, model.hues.get(codec));
  else bar.classList.add('mixed');
  bar.style.width = `${100 * group[measure.field] / model.all[measure.field] || 0}%`;
  return [make('span.share', share(model, group, measure)), make('span.track', bar)];
}

const ratioOf = group => group.ratio ? figure(group, group.ratio, formatRatio) : '–';
const speedOf = group => group.cpu_ns ? 1e9 * group.uncompressed_bytes / group.cpu_ns : 0;
const estimatesOf = group => MEASURES.map(measure => [measure.title, estimate(group, measure)]);

function typicalSizeOf(group) {
  if (!group.typical_size) return '–';
  return make('span', !group.ended_frames && 'over ', figure(group, group.typical_size, formatBytes));
}

// A site's title, and then those of its callers that are the user's.
function callersOf(model, row, count) {
  const stack = model.columns.stack[row], frames = model.framesOf(stack), names = [];
  for (let at = frames.length - 1 - model.stacks.title_depth[stack]; at >= 0 && names.length < count; at--)
    if (!names.length || !model.roleOf(frames[at])) names.push(model.nameOf(frames[at]));
  return [...names, names.length < count && model.gapOf(row)].filter(Boolean).join(' ← ');
}

// The program, and the labels that all these sites have.
function contextOf(model, rows) {
  const kind = model.kindOf(rows[0]);
  return [kind.program, ...model.labelsOf(rows[0]).filter(label => rows.every(row => model.labelsOf(row).includes(label))),
    kind.worker && 'worker threads', kind.scanned && 'scanned'].filter(Boolean).join(' · ');
}

// Makes the nodes one stop for Tab, among which the arrow keys move.
function asOneTabStop(nodes) {
  nodes.forEach((node, index) => {
    node.tabIndex = index ? -1 : 0;
    node.addEventListener('keydown', event => {
      const next = nodes[{ ArrowLeft: index - 1, ArrowUp: index - 1, ArrowRight: index + 1, ArrowDown: index + 1 }[event.key]];
      if (!next || event.altKey) return;
      event.preventDefault();
      [node.tabIndex, next.tabIndex] = [-1, 0];
      next.focus();
    });
  });
  return nodes;
}
