
// Rates against time. A chart is stretched to its box, so it needs no sizes.

const STEPS = 60, STRETCHES = [1, 2, 5, 10], SHORTEST_SPAN = 60e3, CHART_SIZE = 1000;

// The stretch of time that the charts show. Each step is a run of intervals, and there is none where rates are not known.
class Timeline {
  constructor(history, end, longestSpan) {
    const age = end - (history.intervals[0]?.start ?? end);
    this.span = Math.min(longestSpan, Math.max(SHORTEST_SPAN, Math.ceil(age / SHORTEST_SPAN) * SHORTEST_SPAN));
    this.start = end - this.span;
    this.intervals = history.since(this.start);
    this.events = history.events.filter(event => event.time > this.start);
    this.steps = this.stepsOf(this.span / STEPS, () => false);
  }

  // They are in step with the clock, so that they stand still. An idle stretch is never mixed with a busy one.
  stepsOf(length, isIdle) {
    const steps = [], end = this.start + this.span;
    // The last slot joins the one before it, until it is half full.
    const lastSlot = Math.round(end / length) - (length > this.span / STEPS ? 1 : 0), slotOf = ({ end }) => Math.min(Math.floor(end / length), lastSlot);
    for (const interval of this.intervals) {
      const step = steps.at(-1);
      if (step?.end === interval.start && slotOf(step) === slotOf(interval) && isIdle(step.intervals[0]) === isIdle(interval)) {
        step.intervals.push(interval);
        step.end = interval.end;
      } else {
        steps.push({ start: interval.start, end: interval.end, intervals: [interval] });
      }
    }
    return steps;
  }

  xOf(time) {
    return (CHART_SIZE * Math.max(time - this.start, 0) / this.span).toFixed(1);
  }

  stepAt(time) {
    return this.steps.find(step => step.start < time && time <= step.end);
  }

  // An estimate gets longer steps where samples are few, or its line would show little but chance.
  lineOf(pick, measure, pickCodec = pick) {
    const isIdle = interval => !pickCodec(interval).length, { error, samples } = rateOver(this.intervals, pick, measure);
    const busyTime = this.intervals.reduce((sum, interval) => isIdle(interval) ? sum : sum + interval.end - interval.start, 0);
    const stretch = error > 0 ? STRETCHES.find(each => samples * each * this.span / STEPS >= ENOUGH_SAMPLES * busyTime) ?? STRETCHES.at(-1) : 1;
    return (stretch > 1 ? this.stepsOf(stretch * this.span / STEPS, isIdle) : this.steps)
      .map(({ start, end, intervals }) => ({ start, end, value: rateOver(intervals, pick, measure).value }));
  }

  path(line, top) {
    return line.map(({ start, end, value }, index) => {
      const y = (CHART_SIZE * (1 - value / top)).toFixed(1);
      return `${line[index - 1]?.end === start ? `V${y}` : `M${this.xOf(start)} ${y}`}H${this.xOf(end)}`;
    }).join('');
  }

  // The stretches without rates.
  gaps() {
    const ends = [this.start, ...this.steps.map(step => step.end)], starts = [...this.steps.map(step => step.start), this.start + this.span];
    return ends.flatMap((end, index) => starts[index] > end ? [[end, starts[index]]] : []);
  }

  // A series is { line, hue, isDashed }. `cursor` is a step, or undefined.
  draw(series, top, cursor) {
    const band = (kind, from, to) => makeShape('rect', { class: kind, x: this.xOf(from), width: (this.xOf(to) - this.xOf(from)).toFixed(1), height: CHART_SIZE });
    return makeShape('svg', { class: 'timeline', viewBox: `0 0 ${CHART_SIZE} ${CHART_SIZE}`, preserveAspectRatio: 'none', 'aria-hidden': true },
      this.gaps().map(([from, to]) => band('gap', from, to)), cursor && band('cursor', cursor.start, cursor.end),
      this.events.map(({ time }) => makeShape('path', { class: 'event', d: `M${this.xOf(time)} 0V${CHART_SIZE}` })),
      series.map(({ line, hue, isDashed }) => tinted(makeShape('path', { class: isDashed ? 'rate dashed' : 'rate', d: this.path(line, top) }), hue)));
  }
}

// A round top for an axis, which changes seldom.
function axisTop(series, measure) {
  const most = Math.max(0, ...series.flatMap(each => each.line.map(step => step.value))) || (measure === CPU ? 1e7 : 1);
  const unit = measure.format === formatSpeed ? 1024 ** Math.max(0, Math.floor(Math.log2(most) / 10)) : 1;
  const power = unit * 10 ** Math.floor(Math.log10(most / unit));
  return power * ([1, 1.5, 2, 3, 5, 7.5].find(factor => power * factor >= most) ?? 10);
}

// With its axes. A pointer or the arrow keys ask for the figures of an earlier time.
function rateChart(page, timeline, series, measure) {
  const top = axisTop(series, measure), { steps } = timeline, cursor = timeline.stepAt(page.cursor);
  const area = withAttributes(make('div.chart-area', timeline.draw(series, top, cursor)),
    { tabindex: 0, role: 'img', 'aria-label': `${measure.title} over time. The arrow keys go back and forth.` });
  area.onpointermove = area.onpointerdown = event => {
    const box = event.currentTarget.getBoundingClientRect();
    page.moveCursor(timeline.stepAt(timeline.start + timeline.span * (event.clientX - box.left) / box.width)?.end);
  };
  area.onpointerleave = event => { if (event.pointerType !== 'touch') page.moveCursor(undefined); };
  area.onblur = () => page.moveCursor(undefined);
  area.onkeydown = event => {
    const place = cursor ? steps.indexOf(cursor) : steps.length;
    const to = { ArrowLeft: Math.max(place - 1, 0), ArrowRight: place + 1, Home: 0, End: -1, Escape: -1 }[event.key];
    if (to === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    page.moveCursor(steps[to]?.end);
  };
  return make('div.chart', make('div.chart-axis', measure.format(top)), area,
    make('div.chart-axis', make('span', `${timeline.span / 60e3} min ago`), make('span', clockTime(timeline.start + timeline.span))));
}
