
// The rows of a comparison, as the text has them.

const oldAndNew = figure => `${figure.old_text} → ${figure.new_text}`;

function changeText(figure, key) {
  const isWorse = (figure.new > figure.old) !== (key === 'ratio'), colour = isWork(key) ? '' : isWorse ? '.is-worse' : '.is-better';
  return make(figure.certainty === 'proven' && figure.change ? `strong${colour}` : 'span', figure.change);
}

function changeCell(row, { key, showsSides }) {
  const figure = row.figures[key];
  return figure && (showsSides || figure.change) && [showsSides && `${oldAndNew(figure)} `, changeText(figure, key), figure.change && make('small', figure.interval)];
}

function figureLine(key, name, figure, id = key) {
  return { key: id, name, cells: [figure.old_text, figure.new_text, changeText(figure, key), figure.interval, figure.p] };
}

const FIGURE_TITLES = ['Old', 'New', 'Change', '95% interval', 'p'];

function rowDetails(row, quantities) {
  return [
    make('div.panel', rowTable(['Figure', ...FIGURE_TITLES], Object.entries(row.figures).map(([key, figure]) =>
      figureLine(key, [quantities[key], ' ', figure.fails && make('span.flag', 'FAILS')], figure)))),
    row.frames && callerList({ via: [], stack: [...row.frames, `${row.program} ${row.labels}${row.offsets}`].map(name => ({ name })) }),
    row.was && make('p', 'It was ', make('code', row.was)), row.now && make('p', 'It is now ', make('code', row.now)),
    row.has_other_stacks && make('p.quiet', 'The figures include the other stacks that work on its streams.'),
    row.frames && row.status !== 'both' && !Object.values(row.figures).some(figure => figure.certainty) &&
      make('p.quiet', 'The samples of one side may only have missed it.')];
}

function changeTable(data, view, title, rows) {
  const columns = [{ key: data.time, showsSides: true }, { key: 'ratio', showsSides: true },
    ...data.shows_work ? [{ key: 'uncompressed_bytes' }, { key: 'ns_per_byte' }] : [], ...data.shows_calls ? [{ key: 'calls' }] : []]
    .filter(({ key }) => rows.some(row => row.figures[key]));
  return keyed(make('div.panel', rowTable([title, ...columns.map(({ key }) => capitalised(data.quantities[key]))], rows.map(row => {
    const isOpen = view.values.open.includes(row.key);
    return { key: row.key, cells: columns.map(column => changeCell(row, column)), details: isOpen && rowDetails(row, data.quantities),
      name: opener(isOpen, () => view.change({ open: toggled(view.values.open, row.key) }),
        row.frames ? make('code', `${row.title}${row.is_guess ? '\u00a0*' : ''}`) : make('strong', `${row.direction} ${row.title}`), make('small', row.settings)) };
  }))), title);
}

function failureTable({ rows, quantities }) {
  const lines = rows.flatMap(row => Object.entries(row.figures).filter(([, figure]) => figure.fails).map(([key, figure]) =>
    figureLine(key, [make('strong', quantities[key]), make('small', `${row.direction}: ${row.title}`)], figure, `${row.key} ${key}`)));
  return lines.length && [make('div.toolbar', make('h2', 'What fails')), make('div.panel', rowTable(['Figure', ...FIGURE_TITLES], lines))];
}
