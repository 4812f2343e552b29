
// The advice for each site: what to change, a plot of the choices, and their table.

const STACK_LINES = 8, PLOT_HEIGHT = 440, MARK_RADIUS = 4, RING_RADIUS = 9;

const speedText = speed => speed === null ? '–' : formatSpeed(speed);

function growthText(choice, site) {
  const percent = 100 * (choice.compressed_bytes / site.choices.find(each => each.current).compressed_bytes - 1);
  return `${choice.size_from_all_frames ? '' : '~'}${percent < 0 ? '' : '+'}${percent.toFixed(1)}%`;
}

const CHOICE_FIGURES = [
  { title: 'Ratio', text: choice => formatRatio(choice.ratio) },
  { title: 'Compress', text: choice => speedText(choice.compress_speed) },
  { title: 'Decompress', text: choice => speedText(choice.decompress_bytes_per_second) },
  { title: 'Time', text: choice => formatTime(choice.cost_ns) },
  { title: 'Bytes', text: growthText },
  { title: 'Change', text: choice => choice.change ?? '–' },
];

function choiceTable(site) {
  const line = choice => make(choice.current ? 'tr.current' : choice.pareto ? 'tr' : 'tr.quiet',
    make('td', `${choice.pareto ? '* ' : ''}${choice.name}${choice.current ? ' (now)' : ''}`),
    CHOICE_FIGURES.map(({ text }) => make('td.number', text(choice, site))));
  return make('table.choices',
    make('thead', make('tr', make('th', 'Choice'), CHOICE_FIGURES.map(({ title }) => make('th.number', title)))),
    make('tbody', site.choices.map(line)));
}

// "No compression" has no speed, and so no place in the plot.
function drawChoicePlot(panel, site, hues) {
  const choices = site.choices.filter(choice => choice.speed && choice.ratio);
  if (choices.length < 2) return panel.replaceChildren(make('p.quiet', 'There is nothing to compare.'));
  const plot = new RatioSpeedPlot(panel, PLOT_HEIGHT,
    choices.map(choice => choice.speed), choices.map(choice => choice.ratio), linearScale);
  const marks = choices.map(choice => ({ ...choice, ...plot.pointAt(choice.speed, choice.ratio),
    radius: choice.current ? RING_RADIUS : MARK_RADIUS }));
  const front = marks.filter(mark => mark.pareto);
  const circle = (mark, kind, r) => makeShape('circle', { class: kind, cx: mark.x, cy: mark.y, r });
  const dot = mark => withTooltip(tinted(circle(mark, 'mark', MARK_RADIUS), hues.get(mark.codec)), () => [
    make('strong', mark.name), make('dl', figureList(CHOICE_FIGURES.map(({ title, text }) => [title, text(mark, site)])))]);
  const codecs = [...hues].filter(([codec]) => choices.some(choice => choice.codec === codec));
  fill(panel,
    plot.draw('ratio against speed, by the time that counts',
      makeShape('polyline', { class: 'front', points: front.map(({ x, y }) => `${x},${y}`).join(' ') }),
      marks.filter(mark => mark.current).map(mark => circle(mark, 'ring', RING_RADIUS)), marks.map(dot), plot.labels(front, marks)),
    make('ul.legend', codecs.map(([codec, hue]) => make('li', tinted(make('span.codec', codec), hue)))),
    make('p.quiet', 'The line is the Pareto front, and the ring is now.'));
}

// It starts at the title. The way from there to the codec opens with a click.
function stackList({ stack, title }) {
  const depth = title?.depth ?? 0, line = name => make('li', make('code', name));
  const lines = stack.slice(depth, depth + STACK_LINES).map(line);
  if (title?.file) lines[0].append(' ', make('span', title.file + (title.line ? `:${title.line}` : '')));
  return make('ol.stack.quiet',
    depth && make('li', make('details', make('summary', `via ${counted(depth, 'frame')}`), make('ol.stack', stack.slice(0, depth).map(line)))), lines);
}

function siteSection(site, index) {
  return make('section.advice',
    make('h2', `#${index + 1} ${site.algorithm} ${site.direction}${site.title?.function ? ` in ${site.title.function}` : ''}`),
    make('p', site.description),
    stackList(site),
    make('p', site.reads),
    site.goals.length && make('dl.goals.panel', site.goals.flatMap(goal => [make('dt', goal.title), make('dd', goal.text)])),
    site.caveats && make('p.warnings', site.caveats),
    make('div.plot.panel'), make('div.panel', choiceTable(site)));
}

startPage('advice', ({ codecs, sites, losses }) => {
  const hues = new Map(codecs.map((codec, index) => [codec, HUES[index % HUES.length]]));
  const sections = sites.map(siteSection);
  const drawPlots = () => sites.forEach((site, index) => drawChoicePlot(sections[index].querySelector('.plot'), site, hues));
  document.title = 'comptrace advise';
  fill(byId('advised-sites'), sections);
  fill(byId('remarks'), [
    sites.length ? '* marks the Pareto front, and ~ a size that is forecast from a sample. Time and bytes are for the whole run.'
      : 'The recording has no calls whose bytes were seen, so there is no advice.',
    ...losses].map(remark => make('li', remark)));
  drawPlots();
  window.onresize = drawPlots;
});
