
// The advice for each site: what to change, a plot of the choices, what one of them would save, and their table.

const EFFORTS = {
  setting: 'It takes only a new setting.',
  library: 'It takes another library, for the same format.',
  format: 'It takes a new format, which every reader must learn.',
};

// How far from today's time and bytes the plot reaches when it is zoomed in.
const NEAR_TIME = 2.5, NEAR_BYTES = 1.1;

const todayOf = site => site.choices.find(choice => choice.current);
const speedText = speed => speed === null ? '–' : formatSpeed(speed);
const roughMark = isRough => isRough ? '~' : '';

function growthText(choice, site) {
  const percent = 100 * (choice.bytes / todayOf(site).bytes - 1);
  return `${roughMark(!choice.size_from_all_frames)}${percent < 0 ? '' : '+'}${percent.toFixed(1)}%`;
}

// What a choice does to the time and to the bytes of the whole run.
function outcomesOf(choice, site) {
  const outcome = (title, before, after, format, isRough) => {
    const change = after - before, share = before > 0 ? ` (${formatPercent(Math.abs(change) / before)})` : '';
    const isSame = Math.abs(change) < 0.5;
    return { title, kind: isSame ? '' : change < 0 ? '.saves' : '.costs', span: isSame ? '' : `${format(before)} → ${format(after)}`,
      text: choice.current ? format(after) : isSame ? `Stays at ${format(before)}`
        : `${change < 0 ? 'Saves' : 'Adds'} ${roughMark(isRough)}${format(Math.abs(change))}${share}` };
  };
  const today = todayOf(site);
  return [outcome(capitalised(site.time_name), today.cost_ns, choice.cost_ns, formatTime, choice.rough),
    outcome('Compressed bytes', today.bytes, choice.bytes, formatBytes, !choice.size_from_all_frames)];
}

function remarksOn(choice, site) {
  const today = todayOf(site), span = key => `${formatTime(today[key])} to ${formatTime(choice[key])}`;
  const rival = site.choices.findLast(each => each.pareto && each.cost_ns <= choice.cost_ns);
  return [
    EFFORTS[choice.change],
    choice.rewrites && site.direction === 'decompress' && 'The writer must make this change.',
    choice.rewrites && site.direction === 'compress' && today.reading_ns > 0 &&
      `Writing goes from ${span('writing_ns')}, and reading from ${span('reading_ns')}.`,
    choice.pareto ? 'It is a best trade-off: nothing is both faster and smaller.'
      : `${rival.name} is faster and no larger${rival.change && rival.change !== choice.change ? `, with a new ${rival.change}` : ''}.`,
    choice.rough && 'Its time is rough; raise --budget.',
    !choice.size_from_all_frames && 'Its size is forecast from a sample.',
  ].filter(Boolean).join(' ');
}

function readout(choice, site) {
  return [
    make('h3', choice.current ? `${choice.name}, as today` : `${todayOf(site).name} → ${choice.name}`),
    make('p.quiet', choice.recommended ? 'Recommended. In the whole run:' : 'In the whole run:'),
    make('dl', outcomesOf(choice, site).map(({ title, kind, text, span }) =>
      make('div', make('dt', title), make(`dd${kind}`, text), make('dd.quiet', span)))),
    make('p', remarksOn(choice, site))];
}

function plotLegend(site, hueOf) {
  const codecs = new Set(site.choices.filter(choice => choice.cost_ns > 0).map(choice => choice.codec));
  const key = (shape, text) => make('li', makeShape('svg', { viewBox: '-11 -11 22 22', 'aria-hidden': true }, shape), text);
  return [
    make('ul.plot-legend',
      key(makeShape('circle', { class: 'today-ring', r: 8 }), 'today'),
      key(makeShape('polyline', { class: 'front-line', points: '-10,0 10,0' }), 'best trade-offs (Pareto front)'),
      key(makeShape('rect', { class: 'better', x: -9, y: -9, width: 18, height: 18 }), 'faster and smaller than today')),
    make('ul.plot-legend',
      Object.keys(EFFORTS).filter(change => site.choices.some(choice => choice.change === change))
        .map(change => key(pointShape(change, 0, 0, { class: 'effort' }), `new ${change}`)),
      [...codecs].map(codec => make('li', tinted(make('span.codec', codec), hueOf(codec)))))];
}

function choiceTable(site, choices, picked, pick) {
  const table = rowTable(['Choice', 'Ratio', 'Compress', 'Decompress', capitalised(site.time_name), 'Bytes', 'Change'], choices.map(choice => ({
    key: choice.name,
    name: withAttributes(makeButton('button.link', () => pick(choice), `${choice.pareto ? '* ' : ''}${choice.name}${choice.current ? ' (now)' : ''}`),
      { 'aria-pressed': choice === picked }),
    cells: [formatRatio(choice.ratio), speedText(choice.compress_speed), speedText(choice.decompress_bytes_per_second),
      formatTime(choice.cost_ns), growthText(choice, site), choice.change ?? '–'] })));
  table.classList.add('choice-table');
  return table;
}

// One site's part of the page. The view names it by its number.
class SiteAdvice {
  constructor(site, number, view, hueOf) {
    Object.assign(this, { site, number: String(number), view, hueOf, plot: make('div.choice-plot'), table: make('div'), zoom: make('div.plot-zoom'),
      readout: withAttributes(make('div.readout'), { 'aria-live': 'polite' }) });
    const [title, caller] = site.stack;
    this.section = make('section.site-advice',
      make('h2', `#${number} ${site.setting} ${site.direction}`, title && [' in ', ...frameWithPlace(title)],
        caller && make('span.quiet', ' ← ', make('code', caller.name))),
      make('p', site.description), title && make('details', make('summary.quiet', 'Its callers'), callerList(site)), make('p', site.reads),
      site.goals.length && make('dl.goal-list.panel', site.goals.flatMap(goal => [make('dt', goal.title), make('dd', goal.text)])),
      site.caveats && make('p.warnings', site.caveats),
      make('div.trade-off.panel', make('div', this.zoom, this.plot, this.hasPlot && plotLegend(site, hueOf)), this.readout), this.table);
  }

  get hasPlot() {
    return this.site.choices.length > 1 && todayOf(this.site).cost_ns > 0;
  }

  get isZoomed() {
    return this.view.values.near.includes(this.number);
  }

  get plotted() {
    const today = todayOf(this.site), { picked } = this, isNear = (choice, key, factor) => Math.abs(Math.log(choice[key] / today[key])) <= Math.log(factor);
    return this.site.choices.filter(choice => !this.isZoomed || choice === picked || choice.current || choice.recommended ||
      (isNear(choice, 'cost_ns', NEAR_TIME) && isNear(choice, 'bytes', NEAR_BYTES)));
  }

  get picked() {
    const { choices } = this.site;
    return choices.find(choice => this.view.values.pick.includes(`${this.number}.${choice.name}`)) ??
      Object.keys(EFFORTS).flatMap(change => choices.filter(choice => choice.recommended && choice.change === change))[0] ?? todayOf(this.site);
  }

  pick(choice, gesture) {
    const others = this.view.values.pick.filter(each => !each.startsWith(`${this.number}.`));
    this.previewed = undefined;
    this.view.change({ pick: [...others, `${this.number}.${choice.name}`].sort() }, gesture);
    this.drawPlot();
  }

  preview(choice) {
    if (choice === this.previewed) return;
    this.previewed = choice;
    this.drawPlot();
  }

  drawPlot() {
    const { site, picked, hueOf } = this, shown = this.previewed ?? picked;
    const describe = choice => `${choice.name}. ${outcomesOf(choice, site).map(({ title, text }) => `${title}: ${text}.`).join(' ')}`;
    patch(this.plot, this.hasPlot
      ? new ChoicePlot(this.plot, site, this.plotted).draw({ picked, shown, hueOf, describe, pick: this.pick.bind(this), preview: this.preview.bind(this) })
      : make('p.quiet', 'Nothing else was tried here, so there is nothing to plot. The lines above say why.'));
    patch(this.readout, readout(shown, site));
  }

  draw() {
    const { site, picked, number, view } = this, showsAll = view.values.all.includes(number);
    const listed = site.choices.filter(choice => showsAll || choice.likely || choice === picked);
    const pickAndShow = choice => {
      this.pick(choice);
      this.readout.scrollIntoView({ block: 'nearest' });
    };
    patch(this.zoom, this.hasPlot && makeButton('button', () => view.change({ near: toggled(view.values.near, number) }),
      this.isZoomed ? 'Show every choice' : 'Zoom in on today'));
    this.drawPlot();
    patch(this.table, make('div.panel', choiceTable(site, listed, picked, pickAndShow)),
      site.choices.some(choice => !choice.likely) && makeButton('button.more', () => view.change({ all: toggled(view.values.all, number) }),
        showsAll ? 'List only the likely choices' : `List all ${site.choices.length} choices`));
  }
}

startPage('advice', ({ codecs, sites, losses }) => {
  const drawAll = () => parts.forEach(part => part.draw());
  const view = new ViewState({ pick: [], near: [], all: [] }, drawAll);
  const parts = sites.map((site, index) => new SiteAdvice(site, index + 1, view, codec => hueOfCodec(codecs, codec)));
  document.title = 'comptrace advise';
  fill(byId('losses'), losses.map(loss => make('li', loss))).hidden = !losses.length;
  fill(byId('advised-sites'), sites.length ? parts.map(part => part.section) : make('section.panel.empty',
    make('p', 'The recording has no calls whose bytes were seen, so there is no advice.'),
    make('p', 'Record the program again while it compresses: ', make('code', 'comptrace record -- COMMAND'), '. If that sees nothing, ',
      make('code', 'comptrace doctor PROGRAM'), ' says why.')));
  fill(byId('remarks'), sites.length &&
    '* marks the Pareto front: nothing is both faster and smaller. Time and bytes are for the whole run. ~ marks a figure that is forecast from a sample.');
  drawAll();
  window.onresize = drawAll;
});
