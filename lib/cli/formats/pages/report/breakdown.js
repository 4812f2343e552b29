
// The sites added up by source line, or by any other facet.

const BREAKDOWN_ROWS = 10;

const breakdownFacet = view => view.facets.find(facet => facet.name === view.state.values.by && !facet.isFilterOnly) ?? view.facet('line');

// The function that a line is in, or that it has no line.
function remarkOnLine(model, facet, line, [row]) {
  if (facet.name !== 'line' && facet.name !== 'through') return '';
  const frames = model.stacksOf(row).flatMap(stack => [...model.framesOf(stack)]), frame = frames.find(each => model.lineOf(each) === line);
  return frame === undefined ? 'no source line is known' : model.frameText(frame, 'name');
}

function drawBreakdown(view) {
  const { model, state } = view, table = byId('breakdown'), facet = breakdownFacet(view), others = state.values[facet.name];
  byId('group-by').value = facet.name;
  fill(byId('breakdown-hint'), facet.hint);
  drawHeadings(view, table, facet.title);
  fill(table.tBodies[0], pageOf(view, byId('breakdown-pager'), 'by-page', view.sortedGroups(facet), BREAKDOWN_ROWS).map(([value, rows]) => {
    const link = view.link({ [facet.name]: [...new Set([...others, value])] }, `group ${value}`, facet.isCode ? make('code', value) : value);
    const line = make('tr.group', make('td.name', make('p.clipped', link),
      make('div.clipped.quiet', [remarkOnLine(model, facet, value, rows), counted(rows.length, 'site')].filter(Boolean).join(' · '))),
    figureCells(view, model.combine(rows)));
    line.onclick = event => link.contains(event.target) || link.click();
    return line;
  }));
}
