
// The flame graph. Its tree is built only where it is looked at, and only so many boxes are drawn,
// so the work does not grow with the number of frames in the profile.

const BOX_HEIGHT = 20, NARROWEST_BOX = 4, NARROWEST_LABEL = 24, BUNDLE_WIDTH = 90;
const MOST_BOXES = 4000, MOST_LEVELS = 300, MOST_ANCESTORS = 12;

// A node stands for the rows whose paths agree in their first `depth` steps.
function flameRoot(rows) {
  return { step: makeStep('all'), rows, depth: 0, parent: null };
}

function childrenOf(node) {
  const { rows, depth } = node;
  node.children ??= Array.from(groupBy(rows.filter(row => row.path.length > depth), row => row.path[depth].name).values(),
    group => ({ step: group[0].path[depth], rows: group, depth: depth + 1, parent: node }));
  return node.children;
}

// Neighbours that are too narrow to draw. Zooming into the bundle spreads them out.
function bundleOf(parent, children) {
  return { step: makeStep(counted(children.length, 'narrow frame')), isBundle: true, parent, children,
    depth: parent.depth, rows: children.flatMap(child => child.rows) };
}

// Widths are in pixels, and `scale` is pixels for each unit of the field.
function childBoxes(box, field, scale) {
  const sized = childrenOf(box.node).map(node => ({ node, width: sumOf(node.rows, field) * scale }))
    .filter(child => child.width > 0).sort((a, b) => b.width - a.width);
  const boxes = [];
  let left = box.left;
  for (let first = 0, end = 1; first < sized.length; first = end++) {
    let { node, width } = sized[first];
    if (width < NARROWEST_BOX) {
      for (; end < sized.length && width < BUNDLE_WIDTH; end++) width += sized[end].width;
      if (end - first > 1) node = bundleOf(box.node, sized.slice(first, end).map(child => child.node));
    }
    if (width >= 1) boxes.push({ node, left, width, closed: node.isBundle });
    left += width;
  }
  return boxes;
}

// Returns the boxes of each level. A closed box has more below it than is drawn.
function layOutFlame(zoom, field, width) {
  const scale = width / sumOf(zoom.rows, field), levels = [[{ node: zoom, left: 0, width }]];
  for (let count = 1; ;) {
    // As the boxes run out, the narrow ones stop first.
    const narrowest = NARROWEST_BOX * 2 ** Math.max(0, 10 * count / MOST_BOXES - 5);
    const level = levels.at(-1).flatMap(box => {
      box.closed ||= (box.width < narrowest || levels.length === MOST_LEVELS) && !box.node.step.isCodec;
      return box.closed ? [] : childBoxes(box, field, scale);
    });
    if (!level.length) return levels;
    levels.push(level);
    count += level.length;
  }
}

function describeNode(view, node) {
  const sum = combine(node.rows), { model, measure } = view;
  return [make('code', node.step.name),
    make('p.quiet', `${share(model, sum, measure)} of the ${measure.noun} · ${counted(node.rows.length, 'site')}`),
    make('dl', figureList([...estimatesOf(sum), sum.ratio && ['Ratio', ratioOf(sum)]]))];
}

function flameBox(view, { node, left, width, closed }, level, fullWidth) {
  const { rows, step } = node, [{ codec }] = rows;
  const box = makeButton('button.frame', () => view.zoomTo(node), width >= NARROWEST_LABEL && step.name);
  const oneCodec = rows.every(row => row.codec === codec);
  if (oneCodec) tinted(box, view.model.hues.get(codec));
  const hasMatch = view.query && rows.some(row => view.matching.has(row));
  const classes = { mixed: !oneCodec, leaf: step.isCodec, closed, zoomed: node === view.zoom,
    dimmed: view.query && !hasMatch, 'hides-match': closed && hasMatch,
    match: view.query && node.parent && !node.isBundle &&
      rows.some(row => row.path[node.depth - 1].searchText.includes(view.query)) };
  for (const [name, applies] of Object.entries(classes)) if (applies) box.classList.add(name);
  box.setAttribute('aria-label', printable(step.name));
  // The keyboard goes one level at a time.
  box.tabIndex = node.parent === view.zoom || width === fullWidth ? 0 : -1;
  Object.assign(box.style, { left: `${100 * left / fullWidth}%`, width: `${100 * width / fullWidth}%`, top: `${level * BOX_HEIGHT}px` });
  return withTooltip(box, () => describeNode(view, node));
}

function drawFlame(view) {
  const flame = byId('flame'), width = flame.clientWidth, { zoom, measure } = view;
  const hadFocus = flame.contains(document.activeElement);
  hideTooltip();
  if (!sumOf(zoom.rows, measure.field)) {
    fill(flame, make('p.quiet', `Nothing is known here of the ${measure.noun}. Choose another measure.`)).style.height = '';
    return;
  }
  const ancestors = [];
  for (let node = zoom.parent; node; node = node.parent)
    if (!node.isBundle && (ancestors.length < MOST_ANCESTORS || !node.parent)) ancestors.unshift([{ node, left: 0, width }]);
  const levels = [...ancestors, ...layOutFlame(zoom, measure.field, width)];
  const boxes = levels.flatMap((level, index) => level.map(box => flameBox(view, box, index, width)));
  for (const box of boxes.slice(0, ancestors.length)) box.classList.add('ancestor');
  fill(flame, boxes).style.height = `${levels.length * BOX_HEIGHT}px`;
  if (hadFocus) boxes[ancestors.length].focus({ preventScroll: true });
  hideTooltip();
}
