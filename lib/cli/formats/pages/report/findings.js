
// The findings, costliest first.

const FIRST_FINDINGS = 4, MORE_FINDINGS = 30;

function findingTitle(finding) {
  return finding.kind.replaceAll('-', ' ').replace(/^./, letter => letter.toUpperCase());
}

function savingOf(model, { row, wasted_ns, stderr_ns, saving }) {
  const isBound = saving === 'upper-bound';
  return [make('strong', isBound && make('small', 'up to '), figure(row, wasted_ns, formatTime, stderr_ns)),
    make('div.quiet', `${formatPercent(wasted_ns / model.all.cpu_ns)} of the time`),
    make('div.quiet', isBound ? 'an upper bound' : 'measured')];
}

function findingCard(view, finding) {
  const { model } = view, { row } = finding;
  return make('li.finding',
    make('div.saving', savingOf(model, finding)),
    make('div',
      make('div.title', make('h3', findingTitle(finding)),
        makeButton('button.link.clipped', () => view.reveal(row), codecTag(model, row.codec, row.algorithm), ' ',
          make('code', callersOf(row, 2)), ' ', make('span.quiet', contextOf(row)))),
      make('p.quiet', finding.evidence), make('p', finding.advice)));
}

function reasonForNoFindings({ profile, all }) {
  if (!all.counted) return 'A scan cannot tell waste. `comptrace attach` and `comptrace run` can.';
  return all.scanned || profile.meta.notes.some(note => note.startsWith('Not seen: '))
    ? 'No findings in the calls that were seen. The rest may well be waste.' : 'No site shows a kind of waste that comptrace knows.';
}

function drawFindings(view, count = FIRST_FINDINGS) {
  const { findings, rows, profile } = view.model, more = byId('more-findings');
  fill(byId('finding-list'), findings.slice(0, count).map(finding => findingCard(view, finding)));
  fill(byId('no-findings'), rows.length ? reasonForNoFindings(view.model)
    : profile.meta.options.scan_period_ns ? 'No compression was seen.'
    : !profile.totals.length ? 'No compression call was seen.'
    : profile.meta.options.mode === 'count' ? 'There are no sites or findings, because mode=count keeps totals only.'
    : 'No call was sampled. Raise the overhead or the warm-up, or lower the period, to see sites.').hidden = findings.length > 0;
  const left = findings.length - count;
  fill(more, left > MORE_FINDINGS ? `Show ${MORE_FINDINGS} more of ${formatCount(left)}` : `Show ${left} more`).hidden = left <= 0;
  more.onclick = () => drawFindings(view, count + MORE_FINDINGS);
}
