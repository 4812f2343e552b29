
// The figures and names of a site, or of a sum of sites, as the whole report shows them.

const codecTag = (model, codec, text) => tinted(make('span.codec', text), model.hues.get(codec));

function figure(group, value, format, error = 0) {
  const rough = isRough(group, value, error), interval = formatInterval(value, error);
  return make(rough ? 'span.figure.rough' : 'span.figure', (rough ? '~' : '') + format(value),
    interval && make('span.interval', ` ${interval}`));
}

function estimate(group, measure) {
  const value = group[measure.field];
  if (measure !== TIME && !group.counted) return '–';
  if (measure !== TIME && group.scanned) return make('span', 'at least ', figure(group, value, measure.format, group.stderr[measure.field]));
  // A few long calls may share their stack with any number of cheap ones that were not sampled.
  if (measure === CALLS && group.allowance.calls > value ** 2) return make('span', `at least ${formatCount(group.samples)}`);
  const shown = figure(group, value, measure.format, group.stderr[measure.field]);
  if (measure !== TIME || !group.partlyUntimed) return shown;
  return value ? make('span', 'at least ', shown) : make('span.quiet', 'unknown');
}

function share(model, group, measure) {
  const value = group[measure.field];
  if (!model.all[measure.field] || (measure === TIME ? group.partlyUntimed && !value : !group.counted)) return '–';
  return (isRough(group, value, group.stderr[measure.field]) ? '~' : '') + formatPercent(value / model.all[measure.field]);
}

const ratioOf = group => group.ratio ? figure(group, group.ratio, formatRatio) : '–';

function typicalSizeOf(group) {
  if (!group.typical_size) return '–';
  return make('span', !group.ended_frames && 'over ', figure(group, group.typical_size, formatBytes));
}

const estimatesOf = group => MEASURES.map(measure => [measure.title, estimate(group, measure)]);

// The title, and then those of its callers that are the user's.
function callersOf({ stack, title }, count) {
  const callers = stack.slice(Math.max(stack.indexOf(title), 0)).filter(step => step === title || !step.role);
  return callers.slice(0, count).map(step => step.name).join(' ← ');
}

function contextOf(row) {
  const { site } = row;
  return [row.title?.line, site.program, ...row.labels, site.dictionary && 'with a dictionary', site.worker && 'worker threads', site.scanned && 'scanned',
    site.workers && !site.worker && counted(site.workers, 'worker'),
    row.otherStacks.length && `with ${counted(row.otherStacks.length, 'other stack')}`].filter(Boolean).join(' · ');
}
