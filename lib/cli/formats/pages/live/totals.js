
// The totals since the start, and the findings.

const ratioText = ratio => ratio > 0 && Number.isFinite(ratio) ? formatRatio(ratio) : '–';

// A failed call has input and no output, which would flatter the ratio of the totals.
function codecTotals(history) {
  const { codecs } = history.totals;
  return make('div.panel.codec-totals', rowTable(['Codec', capitalised(timeTitle(history)), 'Calls', 'Errors', 'Uncompressed', 'Compressed', 'Ratio'], codecs.map(total => ({
    key: `${total.codec} ${total.direction}`,
    name: tinted(make('span.codec', `${total.codec} ${total.direction}`), hueOfCodec(history.codecs, total.codec)),
    cells: [total.cpu.value > 0 ? estimateText(total.cpu, formatTime) : '–', formatCount(total.calls), formatCount(total.errors),
      formatBytes(total.uncompressed), formatBytes(total.compressed), ratioText(total.errors ? total.sampled_ratio : total.uncompressed / total.compressed)] }))));
}

function findingItem(history, { site, kind, upper_bound, saving, evidence, advice }) {
  return keyed(make('li',
    make('p', make('strong', `${kind}: saves ${upper_bound ? 'up to ' : ''}`, ...estimateText(saving, formatTime))),
    make('p', siteName(history, namesOf(history, site))), make('p.quiet', evidence), make('p', make('strong', 'Fix: '), withCode(advice))), `${site} ${kind}`);
}

function siteTotalRow({ history, view }, total) {
  const names = namesOf(history, total.site), key = `total-${total.site}`, isOpen = view.values.open.includes(key);
  return { key, name: opener(isOpen, () => view.change({ open: toggled(view.values.open, key) }), siteName(history, names)),
    cells: [estimateText(total.cpu, formatTime), estimateText(total.calls, formatCount), estimateText(total.uncompressed, formatBytes), ratioText(total.ratio)],
    details: isOpen && siteCallers(names) };
}

function answerParts(page) {
  const { history, view } = page, { totals } = history, matches = matcherOf(view.values.search);
  const isWanted = each => matches(searchTextOf(namesOf(history, each.site)));
  const findings = totals.findings.filter(isWanted), sites = totals.sites.filter(isWanted);
  const rest = (shown, count, noun) => shown < count && make('p.quiet', `${shown} of ${counted(count, noun)}. `,
    withAttributes(make('a', 'The full report'), { href: routeAddress('report') }), ' has them all.');
  return {
    codecs: codecTotals(history),
    findings: [make('h3', 'Findings, by the time that a fix would have saved'),
      !totals.finding_count && make('p.panel.empty', totals.without_findings ?? 'There are none, since no call has been timed.'),
      findings.length && make('ol.panel.live-findings', findings.map(finding => findingItem(history, finding))),
      rest(findings.length, totals.finding_count, 'finding')],
    sites: totals.site_count && [make('h3', 'Costliest sites since the start'),
      sites.length && make('div.panel', rowTable(['Site', capitalised(timeTitle(history)), 'Calls', 'Uncompressed', 'Ratio'], sites.map(total => siteTotalRow(page, total)))),
      rest(sites.length, totals.site_count, 'site')],
  };
}

function drawTotals(page) {
  const { history } = page, { totals } = history;
  if (!totals) {
    patch(byId('since'));
    patch(byId('total-parts'), make('p.panel.empty', 'There are none until a file can be read.'));
    return;
  }
  const isStale = page.outage || history.totalsTime < history.now, start = new Date(totals.start).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'medium' });
  const notes = [...totals.unseen, ...totals.caveats];
  const parts = {
    notes: notes.length && make('ul.warnings', notes.map(note => make('li', withCode(note)))),
    ...totals.codecs.length ? answerParts(page) : { none: make('p.panel.empty', 'No call of a codec has been counted. If the service should have made some, ',
      make('code', 'comptrace doctor PROGRAM'), ' says why they are not seen.') },
  };
  patch(byId('since'), make('span', `at ${start}`), isStale && `, as they were at ${clockTime(history.totalsTime)}`);
  patch(byId('total-parts'), Object.entries(parts).map(([key, part]) => part && keyed(make('div', part), key)));
}
