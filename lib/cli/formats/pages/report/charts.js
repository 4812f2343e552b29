
// The histograms of call sizes, and the plot of ratio against speed.

const FEWEST_BUCKETS = 12, MOST_HISTOGRAMS = 16, MOST_MARKS = 400, MOST_MARK_LABELS = 16;

// The buckets that hold all the calls of these groups, with some room if they are few.
function bucketRange(groups) {
  const used = groups.flatMap(group => group.call_sizes.flatMap((calls, bucket) => calls ? [bucket] : []));
  const low = Math.min(...used), high = Math.max(...used), count = Math.max(high - low + 1, FEWEST_BUCKETS);
  const first = Math.min(Math.max(0, Math.ceil((low + high + 1 - count) / 2)), SIZE_BUCKETS - count);
  return Array.from({ length: count }, (_, index) => first + index);
}

function bucketName(bucket) {
  if (!bucket) return 'Empty calls';
  const from = formatRoundBytes(2 ** (bucket - 1));
  return bucket === SIZE_BUCKETS - 1 ? `${from} and more` : `${from} up to ${formatRoundBytes(2 ** bucket)}`;
}

function histogramBars(group, hue, buckets) {
  const tallest = Math.max(...group.call_sizes), all = group.call_sizes.reduce((sum, calls) => sum + calls);
  return tinted(make('div.histogram', buckets.map(bucket => {
    const calls = group.call_sizes[bucket], bar = make('span.bar');
    if (!calls) return make('span');
    bar.style.height = `${100 * calls / tallest}%`;
    // A bucket has no error of its own, and is surer than its site only if all is exact.
    return withTooltip(make('span', bar), () => [make('strong', bucketName(bucket)),
      make('p', `${group.exact ? '' : '~'}${counted(Math.round(calls), 'call')} (${formatPercent(calls / all)})`)]);
  })), hue);
}

function histogramAxis(buckets) {
  const every = Math.ceil(buckets.length / 6);
  const label = bucket => bucket ? formatRoundBytes(2 ** (bucket - 1)) : '0';
  return make('div.axis', buckets.map((bucket, index) =>
    index % every === 0 && index < buckets.length - 1 ? make('span.tick', label(bucket)) : make('span')));
}

function histogram(group, hue, buckets) {
  return make('div', histogramBars(group, hue, buckets), histogramAxis(buckets));
}

function drawSizes(view) {
  const { model } = view;
  const groups = Array.from(groupBy(view.selected.filter(row => row.counted), codecAndDirection), ([name, rows]) => ({ ...combine(rows), name, codec: rows[0].codec }))
    .filter(group => group.call_sizes.some(Boolean));
  if (!groups.length) {
    fill(byId('sizes'), make('p.quiet', 'No sizes are known for these sites.'));
    return;
  }
  const shown = groups.slice(0, MOST_HISTOGRAMS), buckets = bucketRange(shown);
  const grid = make('div.histograms',
    shown.flatMap(group => [make('div', make('div.clipped', codecTag(model, group.codec, group.name)),
      make('div.quiet', estimate(group, CALLS), ' calls')), histogramBars(group, model.hues.get(group.codec), buckets)]),
    make('div'), histogramAxis(buckets));
  grid.style.gridTemplateRows = `repeat(${shown.length}, 1fr) auto`;
  fill(byId('sizes'), grid,
    groups.length > shown.length && make('p.quiet', `${groups.length - shown.length} more are not shown. Search for a codec to see it.`));
}

const speedOf = group => group.cpu_ns ? 1e9 * group.uncompressed_bytes / group.cpu_ns : 0;

// A stream's input, output and time fall at different stacks. Version 1 does not tell which of
// them belong together, so there the streamed sites with equal settings make one mark.
function tradeoffMarks(rows) {
  const key = row => row.site.streamed && !row.site.stream_group
    ? JSON.stringify([settingOf(row.site), row.direction, contextOf(row)]) : row;
  return Array.from(groupBy(rows.filter(row => !row.site.worker && !row.partlyUntimed), key).values(),
    group => ({ rows: group, sum: group.length > 1 ? combine(group) : group[0] }))
    .filter(({ sum }) => sum.ratio && speedOf(sum)).sort((a, b) => b.sum.cpu_ns - a.sum.cpu_ns);
}

function tradeoffMark(view, { rows, sum, x, y, radius }) {
  const [row] = rows, side = radius * Math.sqrt(Math.PI);
  const mark = row.direction === 'compress' ? makeShape('circle', { cx: x, cy: y, r: radius })
    : makeShape('rect', { x: x - side / 2, y: y - side / 2, width: side, height: side });
  mark.setAttribute('class', isRough(sum, sum.cpu_ns, sum.stderr.cpu_ns) ? 'mark rough' : 'mark');
  mark.onclick = () => view.reveal(row);
  return withTooltip(tinted(mark, view.model.hues.get(row.codec)), () => [
    make('code', rows.length > 1 ? counted(rows.length, 'streamed site') : callersOf(row, 2)),
    make('p.quiet', `${settingOf(row.site)} ${row.direction} · ${contextOf(row)}`),
    make('dl', figureList([['Ratio', ratioOf(sum)], ['Speed', figure(sum, speedOf(sum), formatSpeed)], [timeTitle(sum), estimate(sum, TIME)]]))]);
}

function drawTradeoff(view) {
  const panel = byId('tradeoff'), all = tradeoffMarks(view.selected), marks = all.slice(0, MOST_MARKS);
  if (!marks.length) {
    fill(panel, make('p.quiet', 'None of these sites has both a ratio and a time.'));
    return;
  }
  // Emptied, the panel is as tall as the histograms beside it.
  const height = Math.min(Math.max(fill(panel).clientHeight - 56, 320), 600);
  const plot = new RatioSpeedPlot(panel, height, marks.map(({ sum }) => speedOf(sum)), marks.map(({ sum }) => sum.ratio));
  for (const mark of marks)
    Object.assign(mark, plot.pointAt(speedOf(mark.sum), mark.sum.ratio), { name: settingOf(mark.rows[0].site),
      radius: Math.max(3.5, (marks.length > 100 ? 10 : 18) * Math.sqrt(mark.sum.cpu_ns / marks[0].sum.cpu_ns)) });
  fill(panel, plot.draw('uncompressed bytes for each second in the codec',
    marks.map(mark => tradeoffMark(view, mark)), plot.labels(marks.slice(0, MOST_MARK_LABELS), marks)),
  all.length > marks.length && make('p.quiet', `The ${MOST_MARKS} costliest of ${formatCount(all.length)} are drawn.`));
}
