
// What the tables of sites and of their groups share: the figures, headings that sort, and pages.

// On a narrow screen only the chosen measure has a column.
const columnClass = (view, order) => order.measure === view.measure ? 'number' : 'number.minor';
const FIGURE_ORDERS = ORDERS.filter(order => order.key);

function figureCells(view, sum) {
  return [make('td.number', shareWithBar(view, sum)), ...FIGURE_ORDERS.map(order => make(`td.${columnClass(view, order)}`,
    order.measure ? estimate(sum, order.measure) : order.name === 'ratio' ? ratioOf(sum) : typicalSizeOf(sum)))];
}

function drawHeadings(view, table, nameTitle, ...first) {
  const { order } = view;
  const heading = (kind, title, by) => {
    const cell = make(`th.${kind}`, keyed(make('button.link', title), `${table.id} by ${by.name}`));
    cell.setAttribute('aria-sort', by !== order.by ? 'none' : order.ascending ? 'ascending' : 'descending');
    cell.onclick = () => view.orderBy(by, by === order.by && !order.isReversed);
    return cell;
  };
  fill(table.tHead, make('tr', first, heading('name', nameTitle, ORDERS.find(by => !by.key)), make('th.number', 'Share'),
    FIGURE_ORDERS.map(by => heading(columnClass(view, by), orderTitle(by), by))));
}

const wholeNumber = text => /^\d{1,9}$/.test(text) ? Number(text) : undefined;

// Draws the buttons, and returns the items of the page whose number the view has under `name`.
function pageOf(view, pager, name, items, size) {
  const last = Math.max(Math.ceil(items.length / size), 1), page = Math.min(wholeNumber(view.state.values[name]) || 1, last);
  const first = (page - 1) * size, shown = items.slice(first, first + size);
  // A disabled button would lose the focus.
  const button = (id, title, to) => {
    const isOff = to < 1 || to > last;
    return Object.assign(keyed(makeButton('button', () => isOff || view.state.change({ [name]: to > 1 ? String(to) : '' }), title), `${id}-${name}`),
      { id: `${id}-${name}`, ariaDisabled: String(isOff) });
  };
  fill(pager, Object.assign(make('span.quiet', items.length ? `${formatCount(first + 1)}–${formatCount(first + shown.length)} of ${formatCount(items.length)}` : 'No site matches'),
    { id: `${name}-range` }), last > 1 && [' ', button('previous', 'Previous', page - 1), ' ', button('next', 'Next', page + 1)]);
  return shown;
}
