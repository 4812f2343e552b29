
// The sites as a flame graph.

// Each site's way through the graph, as numbers in `steps`. A frame has its own number, and the rest come after.
class Paths {
  constructor(model) {
    this.model = model;
    this.boxes = [];
    this.boxesByName = new Map();
    this.others = new Map();
    for (let frame = 0; frame < model.frames.count; frame++) this.boxes.push(this.boxNamed(model.nameOf(frame)));
    const { columns, rows } = model, isRuntime = Uint8Array.from(this.boxes, (_, frame) => model.roleOf(frame) === 'runtime');
    const runtime = this.stepNamed('[runtime]');
    const ends = model.kinds.map(kind => [this.stepNamed(kind.program || '[unknown]'), this.stepNamed(`${kind.setting} ${kind.direction}`, true)]);
    // Labels come late, or a thousand tenants would cut each function into a thousand pieces. Pools are few.
    const [early, late] = [true, false].map(ofThread => model.labelSets.map(labels =>
      labels.filter(label => label.startsWith('thread=') === ofThread).map(label => this.stepNamed(label))));
    const starts = this.starts = new Int32Array(rows.length + 1);
    const steps = this.steps = new Int32Array(rows.reduce((most, row) => most + model.stacks.depth[columns.stack[row]] + model.labelsOf(row).length + 3, 0));
    let next = 0;
    for (const row of rows) {
      const stack = columns.stack[row], title = model.titleOf(stack), gap = model.gapOf(row), { stackFrames, stackStarts } = model;
      steps[next++] = ends[columns.kind[row]][0];
      for (const step of early[columns.label_set[row]]) steps[next++] = step;
      if (gap) steps[next++] = this.stepNamed(gap);
      // Neighbouring frames of the runtime become one step.
      for (let at = stackStarts[stack], followsRuntime = false; at < stackStarts[stack + 1]; at++) {
        const frame = stackFrames[at], folds = isRuntime[frame] === 1 && frame !== title;
        if (folds && followsRuntime) steps[next - 1] = runtime;
        else steps[next++] = frame;
        followsRuntime = folds;
      }
      for (const step of late[columns.label_set[row]]) steps[next++] = step;
      steps[next++] = ends[columns.kind[row]][1];
      starts[row + 1] = next;
    }
  }

  // Steps with one name share a box.
  boxNamed(name, isCodec = false) {
    if (!this.boxesByName.has(name)) this.boxesByName.set(name, { name, isCodec });
    return this.boxesByName.get(name);
  }

  stepNamed(name, isCodec) {
    if (!this.others.has(name)) this.others.set(name, this.boxes.push(this.boxNamed(name, isCodec)) - 1);
    return this.others.get(name);
  }

  stepAt(row, depth) {
    const at = this.starts[row] + depth;
    return at < this.starts[row + 1] ? this.steps[at] : -1;
  }

  searchTexts() {
    const { model } = this;
    return this.texts ??= this.boxes.map(({ name }, step) => (step >= model.frames.count ? name
      : `${name}\n${model.frameText(step, 'function')}\n${model.frameText(step, 'address')}\n${model.frameText(step, 'path')}${model.frames.line[step] ? `:${model.frames.line[step]}` : ''}`).toLowerCase());
  }
}

const MOST_TOOLTIP_LINES = 4;

const rowsOfNode = (view, node) => node.items.filter(row => view.passes[row]);

function describeNode(view, node) {
  const { model, measure, paths } = view, rows = rowsOfNode(view, node), sum = model.combine(rows);
  const frames = new Set(node.parent && !node.isBundle ? rows.map(row => paths.stepAt(row, node.depth - 1)) : []);
  const lines = [...new Set([...frames].filter(step => step < model.frames.count).map(frame => model.lineOf(frame)))].filter(Boolean);
  return [make('code', node.step.name),
    lines.length && make('p.lines', lines.slice(0, MOST_TOOLTIP_LINES).join(', '), lines.length > MOST_TOOLTIP_LINES && ', …'),
    make('p.quiet', `${share(model, sum, measure)} of the ${measure.noun} · ${counted(rows.length, 'site')}`),
    make('dl', figureList([...estimatesOf(sum).filter(([, value]) => value !== '–'), sum.ratio && ['Ratio', ratioOf(sum)]]))];
}

function decorateBox(view, box, node) {
  const { model, passes, search, paths } = view, { items, step, depth } = node;
  const { codec } = model.kindOf(items.find(row => passes[row]));
  const isMixed = model.hues.size > 1 && items.some(row => passes[row] && model.kindOf(row).codec !== codec);
  if (isMixed) box.classList.add('mixed');
  else tinted(box, model.hues.get(codec));
  if (step.isCodec) box.classList.add('leaf');
  if (search && node.parent && !node.isBundle && items.some(row => passes[row] && search.matchesStep[paths.stepAt(row, depth - 1)]))
    box.classList.add('match');
}

function makeFlameGraph(view) {
  const { model, paths } = view;
  const keyOf = child => child.key ??= view.order.by.measure === view.measure ? child.width
    : view.order.by.key ? view.order.by.key(model, rowsOfNode(view, child.node)) : child.node.step.name;
  return new FlameGraph(byId('flame'), {
    items: model.rows,
    stepAt(row, depth) {
      const step = paths.stepAt(row, depth);
      return step < 0 ? undefined : paths.boxes[step];
    },
    widthOf: row => view.widths[row],
    order: (a, b) => view.order.compare(keyOf(a), keyOf(b)),
    decorate: (box, node) => decorateBox(view, box, node),
    describe: node => describeNode(view, node),
    onZoom: zoom => view.change({ zoom }),
  });
}

function drawFlame(view) {
  view.graph.draw(view.zoom, view.selected.length ? `Nothing is known here of the ${view.measure.noun}. Choose another measure.` : 'No site matches.');
}
