
// The histograms of call sizes, and the plot of ratio against speed.

const FEWEST_BUCKETS = 12, MOST_HISTOGRAMS = 16, MOST_MARKS = 400, MOST_MARK_LABELS = 16;

// The buckets that hold all the calls of these groups, with some room if they are few.
function bucketRange(groups) {
  const used = groups.flatMap(group => group.sizes.flatMap((calls, bucket) => calls ? [bucket] : []));
  const low = Math.min(...used), high = Math.max(...used), count = Math.max(high - low + 1, FEWEST_BUCKETS);
  const first = Math.min(Math.max(0, Math.ceil((low + high + 1 - count) / 2)), SIZE_BUCKETS - count);
  return Array.from({ length: count }, (_, index) => first + index);
}

// A bar leads to the sites that have calls of its size.
function histogramBars(view, group, buckets, key) {
  const tallest = Math.max(...group.sizes), all = group.sizes.reduce((sum, calls) => sum + calls), [{ codec, direction }] = group.kinds;
  const columns = buckets.map(bucket => {
    const calls = group.sizes[bucket], bar = make('span.bar'), name = bucket ? bucketName(bucket) : 'Empty calls';
    if (!calls) return make('span');
    bar.style.height = `${100 * calls / tallest}%`;
    // A bucket has no error of its own, and is surer than its site only if all is exact.
    const amount = `${group.exact ? '' : '~'}${counted(Math.round(calls), 'call')} (${formatPercent(calls / all)})`;
    const link = view.link({ codec: [codec], direction: [direction], size: [bucketName(bucket)] }, `${key} ${bucket}`, bar);
    link.setAttribute('aria-label', `${name}: ${amount}`);
    return withTooltip(link, () => [make('strong', name), make('p', amount)]);
  });
  asOneTabStop(columns.filter(column => column.href));
  return tinted(make('div.histogram', columns), view.model.hues.get(codec));
}

function histogramAxis(buckets) {
  const every = Math.ceil(buckets.length / 6);
  const label = bucket => bucket ? formatRoundBytes(2 ** (bucket - 1)) : '0';
  return make('div.axis', buckets.map((bucket, index) =>
    index % every === 0 && index < buckets.length - 1 ? make('span.tick', label(bucket)) : make('span')));
}

function histogram(view, group, key) {
  const buckets = bucketRange([group]);
  return make('div', histogramBars(view, group, buckets, key), histogramAxis(buckets));
}

function countedByCodec(model, rows) {
  const names = model.kinds.map(codecAndDirection);
  return groupBy(rows.filter(row => model.kindOf(row).counted), row => names[model.columns.kind[row]]);
}

function drawSizes(view) {
  const { model } = view;
  const groups = view.sorted([...countedByCodec(model, view.selected)], ([, rows]) => rows, ([name]) => name)
    .map(([name, rows]) => ({ ...model.combine(rows), name, sizes: model.callSizesOf(rows) })).filter(group => group.sizes.some(Boolean));
  if (!groups.length) {
    fill(byId('sizes'), make('p.quiet', 'No sizes are known for these sites.'));
    return;
  }
  const shown = groups.slice(0, MOST_HISTOGRAMS), buckets = bucketRange(shown);
  const grid = make('div.histograms',
    shown.flatMap(group => [make('div', make('div', codecTag(model, group.kinds[0].codec, group.name)),
      make('div.quiet', estimate(group, CALLS), ' calls')), histogramBars(view, group, buckets, group.name)]),
    make('div'), histogramAxis(buckets));
  grid.style.gridTemplateRows = `repeat(${shown.length}, 1fr) auto`;
  fill(byId('sizes'), grid,
    groups.length > shown.length && make('p.quiet', `${groups.length - shown.length} more are not shown. Choose a codec to see it.`));
}

// A stream's input, output and time fall at different stacks. Version 1 does not tell which of
// them belong together, so there the streamed sites with equal settings make one mark.
function tradeoffGroups({ model, selected, measure }) {
  const { kind, label_set, linked } = model.columns;
  const key = row => model.kindOf(row).streamed && !linked[row] ? `${kind[row]} ${label_set[row]}` : row;
  return Array.from(groupBy(selected.filter(row => !model.kindOf(row).worker && !model.kindOf(row).partlyUntimed), key).values(),
    rows => ({ rows, size: model.sumOf(rows, measure.field) }))
    .filter(({ rows, size }) => size && model.ratioOf(rows) && model.sumOf(rows, TIME.field) && model.sumOf(rows, UNCOMPRESSED.field))
    .sort((a, b) => b.size - a.size);
}

function tradeoffMark(view, { rows, sum, x, y, radius }) {
  const { model } = view, [row] = rows, kind = model.kindOf(row), side = radius * Math.sqrt(Math.PI);
  const name = rows.length > 1 ? counted(rows.length, 'streamed site') : callersOf(model, row, 2);
  const mark = kind.direction === 'compress' ? makeShape('circle', { cx: x, cy: y, r: radius })
    : makeShape('rect', { x: x - side / 2, y: y - side / 2, width: side, height: side });
  mark.setAttribute('class', isRough(sum, sum.cpu_ns, sum.stderr.cpu_ns) ? 'mark rough' : 'mark');
  mark.setAttribute('role', 'button');
  mark.setAttribute('aria-label', printable(`${name}, ${kind.work}: ${formatRatio(sum.ratio)} at ${formatSpeed(speedOf(sum))}`));
  mark.onclick = () => revealSite(view, row);
  mark.onkeydown = event => {
    if (event.key !== 'Enter' && event.key !== ' ') return;
    event.preventDefault();
    mark.onclick();
  };
  return withTooltip(keyed(tinted(mark, model.hues.get(kind.codec)), `mark ${row}`), () => [
    make('code', name), make('p.quiet', `${kind.work} · ${contextOf(model, rows)}`),
    make('dl', figureList([['Ratio', ratioOf(sum)], ['Speed', figure(sum, speedOf(sum), formatSpeed)], [timeTitle(sum), estimate(sum, TIME)]]))]);
}

function drawTradeoff(view) {
  const { model } = view, panel = byId('tradeoff'), all = tradeoffGroups(view);
  const marks = all.slice(0, MOST_MARKS).map(group => ({ ...group, sum: model.combine(group.rows) }));
  fill(byId('tradeoff-hint'), `Area is ${view.measure.noun}. ■ decompresses. Pale is rough.`);
  if (!marks.length) {
    fill(panel, make('p.quiet', 'None of these sites has both a ratio and a time.'));
    return;
  }
  // Emptied, the panel is as tall as the histograms beside it.
  const height = Math.min(Math.max(fill(panel).clientHeight - 56, 320), 600);
  const plot = new RatioSpeedPlot(panel, height, marks.map(({ sum }) => speedOf(sum)), marks.map(({ sum }) => sum.ratio));
  for (const mark of marks)
    Object.assign(mark, plot.pointAt(speedOf(mark.sum), mark.sum.ratio), { name: mark.sum.kinds[0].setting,
      radius: Math.max(3.5, (marks.length > 100 ? 10 : 18) * Math.sqrt(mark.size / marks[0].size)) });
  const drawing = plot.draw('uncompressed bytes a second',
    asOneTabStop(marks.map(mark => tradeoffMark(view, mark))), plot.labels(marks.slice(0, MOST_MARK_LABELS), marks));
  drawing.setAttribute('role', 'group');
  fill(panel, drawing, all.length > marks.length && make('p.quiet', `The ${MOST_MARKS} largest of ${formatCount(all.length)} are drawn.`));
}
