
// The sites as a flame graph.

function describeNode(view, node) {
  const sum = combine(node.items), { model, measure } = view;
  return [make('code', node.step.name),
    make('p.quiet', `${share(model, sum, measure)} of the ${measure.noun} · ${counted(node.items.length, 'site')}`),
    make('dl', figureList([...estimatesOf(sum), sum.ratio && ['Ratio', ratioOf(sum)]]))];
}

function decorateBox(view, box, node) {
  const { items: rows, step } = node, [{ codec }] = rows;
  const oneCodec = rows.every(row => row.codec === codec);
  if (oneCodec) tinted(box, view.model.hues.get(codec));
  const hasMatch = view.query && rows.some(row => view.matching.has(row));
  const classes = { mixed: !oneCodec, leaf: step.isCodec,
    dimmed: view.query && !hasMatch, 'hides-match': box.classList.contains('closed') && hasMatch,
    match: view.query && node.parent && !node.isBundle &&
      rows.some(row => row.path[node.depth - 1].searchText.includes(view.query)) };
  for (const [name, applies] of Object.entries(classes)) if (applies) box.classList.add(name);
}

function makeFlameGraph(view) {
  const graph = new FlameGraph(byId('flame'), {
    items: view.model.rows,
    stepAt: (row, depth) => row.path[depth],
    widthOf: row => row[view.measure.field],
    decorate: (box, node) => decorateBox(view, box, node),
    describe: node => describeNode(view, node),
    onZoom: address => view.zoomTo(graph.nodeAt(address)),
  });
  return graph;
}

const drawFlame = view => view.graph.draw(view.zoom, `Nothing is known here of the ${view.measure.noun}. Choose another measure.`);
