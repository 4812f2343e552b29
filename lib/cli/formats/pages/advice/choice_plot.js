
// A site's choices as points of CPU time against bytes, for the whole run.

const POINT_RADIUS = 4.5, RING_RADIUS = 10, REACH = 28;

// A logarithmic axis around the values, with ticks at round numbers of the values' unit.
function roundLogScale(values, from, to, unitOf, mostTicks) {
  const least = Math.log(Math.min(...values)), most = Math.log(Math.max(...values)), margin = Math.max(0.06 * (most - least), 0.02);
  const low = least - margin, high = most + margin, step = (high - low) / mostTicks;
  const rounded = log => {
    const unit = unitOf(Math.exp(log)), value = Math.exp(log) / unit, power = 10 ** Math.floor(Math.log10(value));
    const distance = factor => Math.abs(Math.log(factor * power / value));
    const factors = step > 1.5 ? [1, 10] : step > 1 ? [1, 3, 10] : [1, 2, 5, 10];
    return unit * (step > 0.7 ? power * factors.reduce((a, b) => distance(a) < distance(b) ? a : b) : Number(value.toPrecision(step > 0.4 ? 1 : step > 0.1 ? 2 : 3)));
  };
  const ticks = new Set(Array.from({ length: mostTicks }, (_, index) => rounded(low + (index + 0.5) * step)));
  return { ticks: [...ticks].filter(tick => Math.log(tick) >= low && Math.log(tick) <= high), low: Math.exp(low), high: Math.exp(high),
    at: value => from + (to - from) * (Math.log(value) - low) / (high - low) };
}

const byteUnitOf = bytes => 1024 ** Math.max(0, Math.floor(Math.log2(bytes * 1.024) / 10));
const timeUnitOf = nanoseconds => nanoseconds >= 60e12 ? 3600e9 : nanoseconds >= 1e12 ? 60e9 : 1;
const withoutZeros = figure => figure.replace(/(\.\d*?)0+ /, '$1 ').replace('. ', ' ');

// A circle for a setting, a diamond for another library, and a square for a new format.
function pointShape(change, x, y, attributes) {
  const side = POINT_RADIUS * 1.8;
  if (change !== 'library' && change !== 'format') return makeShape('circle', { cx: x, cy: y, r: POINT_RADIUS, ...attributes });
  return makeShape('rect', { x: x - side / 2, y: y - side / 2, width: side, height: side,
    transform: `rotate(${change === 'library' ? 45 : 0} ${x} ${y})`, ...attributes });
}

class ChoicePlot extends Plot {
  // No compression takes no time and may be many times larger, so it stands outside the axes.
  constructor(panel, site, choices) {
    super(panel, panel.clientWidth < 500 ? 320 : 420, 62);
    const timed = choices.filter(choice => choice.cost_ns > 0), GUTTER = 24;
    const hasFree = timed.length < choices.length, gutter = hasFree ? GUTTER : 0;
    this.site = site;
    this.width = Math.max(panel.clientWidth, 240);
    this.right = this.width - 8;
    this.x = roundLogScale(timed.map(choice => choice.cost_ns), this.left + gutter, this.right, timeUnitOf, this.width < 480 ? 4 : 6);
    this.y = roundLogScale(timed.map(choice => Math.max(choice.bytes, 1)), this.bottom, this.top + gutter, byteUnitOf, 5);
    this.points = choices.map(choice => {
      const bytes = Math.max(choice.bytes, this.y.low), isOffScale = !(choice.cost_ns > 0);
      return { choice, isOffScale, radius: choice.current ? RING_RADIUS : POINT_RADIUS,
        name: `${choice.current ? 'today: ' : ''}${choice.name}${isOffScale ? ' (off the scale)' : ''}`,
        x: isOffScale ? this.left + 8 : this.x.at(choice.cost_ns), y: bytes > this.y.high ? this.top + 4 : this.y.at(bytes) };
    });
  }

  // The point nearest to a pointer, if any is within reach of a finger.
  choiceAt(event) {
    const box = event.currentTarget.getBoundingClientRect(), scale = this.width / box.width;
    const distance = ({ x, y }) => Math.hypot(x - (event.clientX - box.left) * scale, y - (event.clientY - box.top) * scale);
    const nearest = this.points.reduce((best, point) => distance(point) < distance(best) ? point : best);
    return distance(nearest) <= REACH ? nearest.choice : undefined;
  }

  axes() {
    const { left, right, top, bottom, x, y } = this;
    const text = (content, at, anchor) => makeShape('text', { x: at[0], y: at[1], 'text-anchor': anchor }, content);
    return makeShape('g', { 'aria-hidden': true },
      x.ticks.flatMap(time => [makeShape('line', { x1: x.at(time), x2: x.at(time), y1: top, y2: bottom }),
        text(withoutZeros(formatTime(time)), [x.at(time), bottom + 18], 'middle')]),
      y.ticks.flatMap(bytes => [makeShape('line', { x1: left, x2: right, y1: y.at(bytes), y2: y.at(bytes) }),
        text(withoutZeros(formatBytes(bytes)), [left - 6, y.at(bytes) + 4], 'end')]),
      text(`compressed bytes against ${this.site.time_name}, on log scales`, [this.width / 2, this.height - 4], 'middle'));
  }

  // The plot is one stop for Tab, and the arrows go through the choices by their time.
  onKey(event, index, pick) {
    const last = this.points.length - 1;
    const to = { ArrowLeft: index - 1, ArrowUp: index - 1, ArrowRight: index + 1, ArrowDown: index + 1, Home: 0, End: last, Enter: index, ' ': index }[event.key];
    if (to === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const next = Math.min(Math.max(to, 0), last), marks = event.currentTarget.parentNode.children;
    pick(this.points[next].choice, 'arrows');
    marks[next].focus();
  }

  mark({ choice, x, y }, index, { picked, hueOf, describe, pick }) {
    const classes = ['point', choice.pareto && 'on-front', choice.current && 'today'].filter(Boolean).join(' ');
    const mark = pointShape(choice.change, x, y, { class: classes, role: 'radio', tabindex: choice === picked ? 0 : -1,
      'aria-checked': choice === picked, 'aria-label': describe(choice) });
    mark.onkeydown = event => this.onKey(event, index, pick);
    return choice.cost_ns > 0 ? tinted(mark, hueOf(choice.codec)) : mark;
  }

  // It is never left out. A line leads to it, wherever it covers the fewest points.
  nameOfToday(today) {
    const half = 3.7 * today.name.length, within = (value, low, high) => Math.min(Math.max(value, low), high);
    const spots = [-28, 28, -48, 48, -70].flatMap(down => [half + 12, 0, -half - 12].map(across =>
      ({ x: within(today.x + across, this.left + half, this.width - half), y: within(today.y + down, 8, this.bottom - 6) })));
    const covered = ({ x, y }) => this.points.filter(point => Math.abs(point.x - x) < half + point.radius && Math.abs(point.y - y) < 8 + point.radius).length;
    const { x, y } = spots.reduce((best, spot) => covered(spot) < covered(best) ? spot : best);
    return { room: Array.from({ length: half / 6 + 1 }, (_, index) => ({ x: x - half + 12 * index, y, radius: 6 })),
      shapes: [makeShape('line', { class: 'leader', x1: today.x, y1: today.y, x2: within(today.x, x - half + 8, x + half - 8), y2: y + (y < today.y ? 7 : -7) }),
        makeShape('text', { class: 'today-name', x, y: y + 4, 'text-anchor': 'middle' }, today.name)] };
  }

  // `options` has the `picked` and the `shown` choice, and the functions hueOf, describe, pick and preview.
  draw(options) {
    const { points, left, bottom } = this, today = points.find(point => point.choice.current);
    const shown = points.find(point => point.choice === options.shown), front = points.filter(point => point.choice.pareto);
    const named = [...new Set([...points.filter(point => point.choice.recommended), ...front])].filter(point => point !== today);
    const todayName = this.nameOfToday(today);
    const ring = (kind, { x, y }, r) => makeShape('circle', { class: kind, cx: x, cy: y, r });
    const svg = makeShape('svg', { viewBox: `0 0 ${this.width} ${this.height}` },
      makeShape('rect', { class: 'better', x: left, y: today.y, width: today.x - left, height: bottom - today.y }), this.axes(),
      makeShape('polyline', { class: 'front-line', points: front.map(({ x, y }) => `${x},${y}`).join(' ') }),
      makeShape('line', { class: 'way', x1: today.x, y1: today.y, x2: shown.x, y2: shown.y }),
      ring('today-ring', today, RING_RADIUS), ring('shown-ring', shown, RING_RADIUS - 2),
      makeShape('g', { role: 'radiogroup', 'aria-label': 'Choices, from the fastest. The arrow keys move.' },
        points.map((point, index) => this.mark(point, index, options))),
      makeShape('g', { class: 'names', 'aria-hidden': true }, todayName.shapes, this.labels(named, [...points, ...todayName.room])));
    svg.onpointermove = event => { if (event.pointerType !== 'touch') options.preview(this.choiceAt(event)); };
    svg.onpointerleave = () => options.preview(undefined);
    svg.onclick = event => { if (this.choiceAt(event)) options.pick(this.choiceAt(event)); };
    return svg;
  }
}
