
// The rates of the last minutes, by codec and by site.

const FIRST_SITES = 10, MOST_SITES = 200;
const OTHER_SITES = { codec: '', setting: '', direction: '', program: '', labels: {}, via: [], stack: [], rows: 1,
  without_stack: '(other sites: given up by a full table, gone from the file, or too many to follow)' };

function estimateText({ value, error, rough }, format) {
  return [`${rough ? '~' : ''}${format(value)}`, error > 0 && value > 0 && make('span.interval', ` ${formatInterval(value, error)}`)];
}

// Where calls were made and none was sampled, the estimate of 0 would be no rate at all.
function rateText(intervals, pick, measure, pickCodec = pick) {
  if (!intervals.length) return '–';
  const rate = rateOver(intervals, pick, measure), isSite = pick !== pickCodec;
  if (!rate.value && !rate.samples && (isSite || measure === CPU) && rateOver(intervals, pickCodec, CALLS).value > 0) return make('span.quiet', 'no sample');
  // Some of a site's work may be among that of the other sites.
  rate.rough ||= isSite && intervals.some(interval => interval.sites.other);
  return estimateText(rate, measure.format);
}

const namesOf = (history, key) => history.names.get(key) ?? OTHER_SITES;
const labelsOf = names => Object.entries(names.labels).map(([key, value]) => `${key}=${value}`);

function searchTextOf(names) {
  return [names.setting, names.program, names.unnamed, ...labelsOf(names),
    ...[...names.via, ...names.stack].flatMap(frame => [frame.name, frame.place])].join(' ');
}

function siteName(history, names) {
  const [title] = names.stack;
  return [
    ...title ? frameWithPlace(title) : [names.without_stack],
    names.caller && make('span.quiet', ' ← ', make('code', names.caller)),
    names.codec && make('small', tinted(make('span.codec', names.setting), hueOfCodec(history.codecs, names.codec)),
      ['', names.unnamed && `through ${names.unnamed}`, names.program, ...labelsOf(names)].filter((part, index) => part || !index).join(' · '))];
}

function siteCallers(names) {
  return [names.rows > 1 && make('p.quiet', `The costliest of ${formatCount(names.rows)} stacks or labels:`), callerList(names)];
}

const timeTitle = history => history.totals?.time_name ?? 'CPU time';

function drawCodecRates(page, timeline, recent) {
  const { history } = page, cursor = timeline.stepAt(page.cursor), intervals = cursor?.intervals ?? recent;
  const codecs = [...new Set(timeline.intervals.flatMap(interval => Object.keys(interval.codecs)))].sort().map(name =>
    ({ name, pick: ofCodec(name), hue: hueOfCodec(history.codecs, name.split(' ')[0]), isDashed: name.endsWith(' decompress') }));
  const seconds = intervals.length && Math.round((intervals.at(-1).end - intervals[0].start) / 1000);
  patch(byId('stretch'), cursor ? `as they were at ${clockTime(cursor.end)}` : recent.length ? `over the last ${seconds} s` : 'are not known');
  patch(byId('charts'), MEASURES.map(measure => withAttributes(make('div.rate-card.panel',
    make('h3.quiet', measure === CPU ? `${capitalised(timeTitle(history))} in codecs, of one core` : measure.title),
    make('p.rate-now', rateText(intervals, ALL_CODECS, measure)),
    rateChart(page, timeline, codecs.map(codec => ({ ...codec, line: timeline.lineOf(codec.pick, measure) })), measure),
    make('dl', codecs.map(({ name, pick, hue, isDashed }) => keyed(make('div',
      tinted(make(isDashed ? 'dt.line-key.dashed' : 'dt.line-key', name), hue), make('dd', rateText(intervals, pick, measure))), name)))),
  { 'data-measure': measure.key })));
}

// The costliest first. While the user has text selected among them, they stay in their places.
function rankSites(page, timeline, measure) {
  const sums = new Map(), selection = getSelection();
  for (const interval of timeline.intervals)
    for (const [key, activity] of Object.entries(interval.sites)) sums.set(key, (sums.get(key) ?? 0) + activity[measure.at]);
  const ranked = [...sums.keys()].sort((a, b) => sums.get(b) - sums.get(a));
  const isHeld = !selection.isCollapsed && byId('busy-sites').contains(selection.anchorNode);
  return page.siteOrder = isHeld ? [...new Set([...page.siteOrder, ...ranked])] : ranked;
}

function siteRateRow(page, timeline, recent, measure, key) {
  const { history, view } = page, names = namesOf(history, key), pick = ofSite(key), isOpen = view.values.open.includes(key);
  const pickCodec = names.codec ? ofCodec(`${names.codec} ${names.direction}`) : ALL_CODECS;
  const series = [{ line: timeline.lineOf(pick, measure, pickCodec), hue: hueOfCodec(history.codecs, names.codec) }];
  const cursor = timeline.stepAt(page.cursor), intervals = cursor?.intervals ?? recent;
  return { key,
    name: opener(isOpen, () => view.change({ open: toggled(view.values.open, key) }), siteName(history, names)),
    cells: [...[CPU, CALLS, UNCOMPRESSED].map(each => rateText(intervals, pick, each, pickCodec)),
      rateText(timeline.intervals, pick, measure, pickCodec), make('div.spark', timeline.draw(series, axisTop(series, measure), cursor))],
    details: isOpen && [rateChart(page, timeline, series, measure), ...siteCallers(names)] };
}

function whyNoSites({ history, view }, timeline) {
  if (view.values.search.trim()) return 'No site of these minutes matches the search.';
  if (!timeline.intervals.length) return 'There are no rates yet. They take two readings of a live file that is counting.';
  if (rateOver(timeline.intervals, ALL_CODECS, CALLS).value > 0)
    return ['Calls were made, but none was sampled in these minutes. For more samples: ', make('code', `comptrace ctl ${shellWord(history.files[0].path)} overhead 1`)];
  return 'No call was made in these minutes. Give the service some work, and its sites appear here.';
}

function drawSiteRates(page, timeline, recent, measure) {
  const { history, view } = page, matches = matcherOf(view.values.search), limit = view.values.sites === 'all' ? MOST_SITES : FIRST_SITES;
  const keys = rankSites(page, timeline, measure).filter(key => matches(searchTextOf(namesOf(history, key))));
  const shown = keys.filter((key, index) => index < limit || view.values.open.includes(key));
  const seconds = timeline.intervals.reduce((sum, { start, end }) => sum + (end - start) / 1000, 0);
  const titles = ['Site', timeTitle(history) === 'CPU time' ? 'CPU' : 'Time', 'Calls', 'Uncompressed', `${measure.title}, mean of ${seconds < 59.5 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`}`, 'Trend'];
  patch(byId('busy-sites'),
    make('div.panel', shown.length ? rowTable(titles, shown.map(key => siteRateRow(page, timeline, recent, measure, key))) : make('p.empty', whyNoSites(page, timeline))),
    keys.length > FIRST_SITES && makeButton('button.more', () => view.change({ sites: limit === FIRST_SITES ? 'all' : '' }),
      limit === FIRST_SITES ? `Show ${Math.min(keys.length, MOST_SITES)} sites` : `Show only the first ${FIRST_SITES}`));
}
