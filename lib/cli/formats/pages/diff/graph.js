
// The differential flame graph. A box has a colour only for the changes under it that are not noise.

// Of what a box would be at its larger side: less is drawn as no change, and more is as strong as colour gets.
const LEAST_EFFECT = 0.01, FULL_EFFECT = 0.5;
const STATUS_WORDS = { new: 'new', vanished: 'gone' };
const WIDTHS = [
  { key: 'both', title: 'Larger side', of: figure => Math.max(figure.old, figure.new) },
  { key: 'old', title: 'Old', of: figure => figure.old },
  { key: 'new', title: 'New', of: figure => figure.new },
];

// More work is not worse in itself: a faster server does more.
const isWork = key => key === 'calls' || key === 'uncompressed_bytes';
const wordsFor = ({ key }) => isWork(key) ? ['more', 'less'] : ['worse', 'better'];

// A quotient does not add up, so it colours boxes that are as wide as another figure.
function measuresOf({ time, quantities, rows }) {
  const measure = (key, format, width = key) => ({ key, format, width, title: capitalised(quantities[key]) });
  return [measure(time, formatTime), measure('ns_per_byte', formatTime, time), measure('ratio', formatBytes, 'uncompressed_bytes'),
    measure('uncompressed_bytes', formatBytes), measure('compressed_bytes', formatBytes), measure('calls', formatCount)]
    .filter(({ key }, index) => !index || rows.some(row => row.frames && row.figures[key]));
}

// From the outermost. The last step is the site's own, so that two sites never share a box.
function stepsOf(row) {
  return [{ name: [row.program, row.labels].filter(Boolean).join(' ') }, ...row.frames.toReversed().map(name => ({ name })), { name: `${row.settings} ${row.direction}`, key: row.key, row }];
}

// How much worse a site is, from -1 to 1, and how sure that is. Undefined if it may be noise.
function effectOf(row, measure) {
  const key = row.status === 'both' ? measure.key : measure.width, figure = row.figures[key];
  if (!figure?.certainty || figure.old === figure.new) return undefined;
  const growth = (figure.new - figure.old) / Math.max(figure.old, figure.new);
  return { certainty: figure.certainty, worsening: key === 'ratio' ? -growth : growth };
}

const weightOf = (row, { width }) => row.figures[width] ? WIDTHS[0].of(row.figures[width]) : 0;

function shadeOf(rows, measure) {
  const sums = { proven: 0, seems: 0 };
  let whole = 0;
  for (const row of rows) {
    const weight = weightOf(row, measure), effect = effectOf(row, measure);
    whole += weight;
    if (effect) sums[effect.certainty] += weight * effect.worsening;
  }
  const worsening = (sums.proven + sums.seems) / whole;
  return Math.abs(worsening) >= LEAST_EFFECT && { worsening, isProven: Math.abs(sums.proven) >= Math.abs(sums.seems) };
}

// It is the time, unless that hides the change: a server under full load spends as much as before, on more bytes.
function usualMeasure(data, sites, [time, ...others]) {
  const perByte = data.shows_work && others.find(({ key }) => key === 'ns_per_byte');
  const colourBy = measure => sites.reduce((sum, row) => sum + weightOf(row, measure) * Math.abs(effectOf(row, measure)?.worsening ?? 0), 0);
  return perByte && colourBy(perByte) > 2 * colourBy(time) ? perByte : time;
}

// "new" or "vanished" if all the sites under a box are so.
function statusOf({ items }) {
  return items.every(row => row.status === items[0].status) && items[0].status !== 'both' ? items[0].status : undefined;
}

function decorateBox(box, node, measure) {
  const shade = shadeOf(node.items, measure), status = statusOf(node);
  box.classList.add(!shade ? 'same' : shade.worsening > 0 ? 'worse' : 'better');
  if (shade) {
    box.classList.toggle('seems', !shade.isProven);
    box.style.setProperty('--strength', 0.35 + 0.65 * Math.min(Math.abs(shade.worsening) / FULL_EFFECT, 1));
  }
  if (status) withAttributes(box, { 'data-status': STATUS_WORDS[status], 'aria-description': status });
}

function describeSum(rows, measure, quantities) {
  const sum = side => rows.reduce((total, row) => total + (row.figures[measure.width]?.[side] ?? 0), 0);
  const effects = rows.map(row => effectOf(row, measure)).filter(Boolean);
  const count = (certainty, sign) => effects.filter(effect => effect.certainty === certainty && Math.sign(effect.worsening) === sign).length;
  const counts = [...wordsFor(measure).flatMap((word, index) =>
    [[capitalised(word), count('proven', index ? -1 : 1)], [`Seem ${word}`, count('seems', index ? -1 : 1)]]),
    ['No clear change', rows.reduce((total, row) => total + (row.count ?? 1), 0) - effects.length]];
  return make('dl', figureList([[capitalised(quantities[measure.width]), `${measure.format(sum('old'))} → ${measure.format(sum('new'))}`],
    ...counts.map(([title, sites]) => sites && [title, counted(sites, 'site')])]));
}

function describeBox(node, measure, quantities) {
  const [row] = node.items, isOneSite = node.items.length === 1 && !row.count;
  const line = key => row.figures[key] && [capitalised(quantities[key]), [oldAndNew(row.figures[key]), row.figures[key].change,
    row.figures[key].interval && `(${row.figures[key].interval})`].filter(Boolean).join(' ')];
  return [make('code', node.step.name), isOneSite && !node.step.row && make('p.quiet', `${row.settings} ${row.direction}`),
    isOneSite ? make('dl', figureList([...new Set([measure.key, measure.width])].map(line))) : describeSum(node.items, measure, quantities)];
}

function colourKey(measure) {
  const key = (classes, text) => make('li', make(`span.swatch.${classes}`), text), [worse, better] = wordsFor(measure);
  return [key('worse', worse), key('better', better), key('worse.seems', 'seems so, unproven'), key('same', 'no clear change'), key('same.outlined', 'new or gone')];
}
