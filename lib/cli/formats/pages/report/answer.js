
// What the page opens with, as the text's summary does: the codecs' share, the findings, the costliest
// sites, what could not be seen, and the next step.

const FIRST_FINDINGS = 5, MORE_FINDINGS = 30, FIRST_ENTRIES = 6, LISTED_MODULES = 3;

function shareSentence(view, inCodecs) {
  const { model } = view, ofCpu = model.shareOfCpu(inCodecs.cpu_ns), count = view.selected.length;
  const subject = !view.isNarrowed ? 'Codecs take ' : count === 1 ? 'This site takes ' : `These ${formatCount(count)} sites take `;
  if (!model.rows.length) return model.totals.length ? 'Calls were counted, but their time is unknown' : model.why_no_calls[0].replace(/\.( .*)?$/, '');
  if (!count) return 'No site matches';
  if (!inCodecs.cpu_ns) return 'The time in codecs is unknown';
  return [subject, inCodecs.partlyUntimed && 'at least ', view.link({}, 'share', ofCpu ? formatPercent(ofCpu) : formatTime(inCodecs.cpu_ns)),
    ofCpu ? ' of all CPU time' : ` of ${timeTitle(inCodecs).replace('Elapsed', 'elapsed')}`];
}

function drawSummary(view) {
  const { model, measure, selected } = view, { meta } = model;
  const part = test => model.combine(selected.filter(row => test(model.kindOf(row))));
  const calls = part(kind => kind.counted && !kind.worker), workers = part(kind => kind.counted && kind.worker), scanned = part(kind => !kind.counted);
  // A scan may have seen the same calls, so it is not added to them.
  const isMixed = scanned.rows.length && scanned.rows.length < selected.length;
  const inCodecs = isMixed ? part(kind => kind.counted) : view.sum;
  fill(byId('share-of-cpu'), shareSentence(view, inCodecs));
  const leading = (each, key, value) => view.link({ measure: each.name, order: '' }, key, value);
  const total = each => view.hasExactTotals ? each.format(view.totals.reduce((sum, row) => sum + row[each.field], 0)) : estimate(calls, each);
  fill(byId('headline'), figureList([
    calls.rows.length && [`${timeTitle(calls)} in codecs`, leading(TIME, 'in calls', estimate(calls, TIME))],
    workers.cpu_ns && ['In their workers', leading(TIME, 'in workers', estimate(workers, TIME))],
    scanned.rows.length && [isMixed ? 'By scanning' : 'CPU time in codecs', leading(TIME, 'scanned', estimate(scanned, TIME))],
    meta.cpu_ns && ['CPU time in all', formatTime(meta.cpu_ns)],
    ...[CALLS, UNCOMPRESSED, COMPRESSED].map(each => (view.hasExactTotals ? view.totals.length : calls.rows.length) &&
      [each.title, leading(each, each.name, total(each))]),
  ]));

  const codecs = view.sortedGroups(view.facet('codec'), inCodecs.rows).map(([codec, rows]) => [codec, model.combine(rows)]);
  const whole = measure === TIME && meta.has_share_of_cpu ? Math.max(meta.cpu_ns, model.all.cpu_ns) : model.all[measure.field];
  fill(byId('codec-bar'), codecs.map(([codec, sum]) => {
    const bar = tinted(make('span.bar'), model.hues.get(codec));
    bar.style.width = `${100 * sum[measure.field] / whole}%`;
    return bar;
  })).hidden = !codecs.length || !whole;
  const isOfCpu = measure === TIME && meta.has_share_of_cpu;
  fill(byId('legend'), codecs.slice(0, HUES.length).map(([codec, sum]) => make('li', view.link({ codec: [codec] }, `codec ${codec}`,
    codecTag(model, codec, codec), ' ', isOfCpu ? formatPercent(model.shareOfCpu(sum.cpu_ns)) : share(model, sum, measure)))),
  codecs.length && make('li.quiet', isOfCpu ? 'of all CPU time' : `of the ${measure.noun} in codecs`));
}

// As "send app.py:12 ← handle". The line is what the user needs, so it stands out.
function entryFrames(model, entry) {
  const frames = model.framesOfEntry(entry), caller = model.entries.caller[entry] - 1;
  if (!frames.length) return make('code', model.gapOf(model.entries.first_row[entry]));
  return frames.flatMap((frame, index) => {
    const isCaller = index && frame === caller, line = !isCaller && model.lineOf(frame);
    return [index && ' ← ', make(isCaller ? 'code.quiet' : 'code', line ? model.frameText(frame, 'name') : model.nameOf(frame)), line && ' ', line && make('code.line', line)];
  });
}

function workOf(model, rows) {
  const kind = model.kindOf(rows[0]);
  return [codecTag(model, kind.codec, kind.work), ` · ${contextOf(model, rows)}`, rows.length > 1 && ` · ${counted(rows.length, 'site')}`];
}

// The changes that narrow the view to some sites of one entry, with the costliest open.
const toEntry = (view, rows) => ({ caller: view.facet('caller').valuesOf(rows[0]), open: [siteId(rows[0])] });

// The findings in the view. One that the view has only some sites of has their part of its saving.
function selectedFindings(view) {
  const { model, order, state } = view;
  const findings = model.findings.filter(finding => state.values.finding.every(kind => kind === finding.kind)).map(finding => {
    const rows = [];
    let weight = 0, whole = 0;
    for (const [row, ofRow] of finding.weights) {
      whole += ofRow;
      if (!view.isSelected[row]) continue;
      weight += ofRow;
      rows.push(row);
    }
    return { finding, rows, isPart: rows.length < finding.weights.size, wasted_ns: finding.wasted_ns * (weight / whole) };
  }).filter(({ rows }) => rows.length);
  if (order.by.measure === TIME) return findings.sort((a, b) => order.compare(a.wasted_ns, b.wasted_ns));
  return view.sorted(findings, each => each.rows, each => each.finding.kind);
}

function findingCard(view, { finding, rows, isPart, wasted_ns }, entryRows) {
  const { model } = view, key = `finding ${finding.kind} ${finding.entry}`, ofCpu = model.shareOfCpu(wasted_ns);
  const changes = { ...toEntry(view, rows), finding: [finding.kind] }, entry = model.combine(entryRows);
  const saving = isPart ? make('span.figure.rough', `~${formatTime(wasted_ns)}`) : figure(entry, wasted_ns, formatTime, finding.stderr_ns);
  const savingLink = view.link(changes, `${key} saving`, make('strong', make('small', finding.is_upper_bound ? 'saves up to ' : 'saves '), saving));
  savingLink.tabIndex = -1;
  return make('li.finding',
    make('div.title', make('h3', findingTitle(finding.kind)), make('p.saving', savingLink, ' ',
      make('span.quiet', ofCpu ? `${formatPercent(ofCpu)} of all CPU time` : `${formatPercent(wasted_ns / model.all.cpu_ns)} of the time in codecs`))),
    make('p.where', view.link(changes, key, entryFrames(model, finding.entry))),
    make('p.work.quiet', workOf(model, rows)),
    make('p.evidence.quiet', isPart && `The saving is the part of ${formatTime(finding.wasted_ns)} that falls on this view. In all ${counted(entryRows.length, 'site')}: `, finding.evidence),
    make('p.fix', make('strong', 'Fix: '), withCode(finding.advice)));
}

function savingInWords(model) {
  const ofCpu = model.shareOfCpu(model.saving_ns);
  return formatTime(model.saving_ns) + (ofCpu ? `, ${formatPercent(ofCpu)} of all CPU time` : '');
}

function verdict({ model, isNarrowed }, count) {
  if (model.findings.length && !model.is_worth_fixing)
    return `Nothing that was seen is worth fixing: all fixes together would save ${savingInWords(model)}.`;
  if (count) return '';
  if (isNarrowed && model.findings.length) return `No finding is in this view. The whole profile has ${formatCount(model.findings.length)}.`;
  if (!model.all.counted) return 'A scan cannot tell waste. `comptrace attach` and `comptrace run` can.';
  return model.verdict_without_findings ?? 'No call was timed, so there can be no findings.';
}

function drawFindings(view) {
  const { model, state, order } = view, findings = selectedFindings(view), said = verdict(view, findings.length);
  const count = wholeNumber(state.values.findings) ?? (model.is_worth_fixing || state.values.finding.length ? FIRST_FINDINGS : 0);
  const shown = findings.slice(0, count), left = findings.length - shown.length, more = byId('more-findings');
  const rowsOfEntry = new Map(shown.map(({ finding }) => [finding.entry, []]));
  for (const row of model.rows) rowsOfEntry.get(model.columns.entry[row])?.push(row);
  fill(byId('finding-list'), shown.map(each => findingCard(view, each, rowsOfEntry.get(each.finding.entry))));
  fill(byId('no-findings'), withCode(said)).hidden = !said;
  fill(byId('findings-order'), shown.length > 1 && (order.by.measure === TIME ? `By the time that a fix would save${order.ascending ? ', least first' : ''}.` : view.orderInWords()));
  fill(byId('total-saving'), !view.isNarrowed && model.is_worth_fixing && findings.length > 1 &&
    `${findings.length > 2 ? `All ${formatCount(findings.length)}` : 'Both'} together save up to ${savingInWords(model)}.`);
  fill(more, left > MORE_FINDINGS ? `Show ${MORE_FINDINGS} more of ${formatCount(left)}` : `Show ${left}${shown.length ? ' more' : ' anyway'}`).hidden = !left;
  more.onclick = () => {
    state.change({ findings: String(shown.length + MORE_FINDINGS) });
    byId('finding-list').children[shown.length].querySelector('.where a').focus();
  };
}

function entryCard(view, entry, rows) {
  const { model, measure } = view, sum = model.combine(rows), hasBytes = sum.kinds.some(kind => kind.counted && !kind.worker);
  return make('li.entry', make('div.number', shareWithBar(view, sum)), make('div',
    make('p.where', view.link(toEntry(view, rows), `entry ${entry}`, entryFrames(model, entry))),
    make('p.work.quiet', workOf(model, rows)),
    make('p.cost.quiet', sum.cpu_ns || !sum.kinds[0].worker ? estimate(sum, TIME) : 'Their CPU time is at their callers', hasBytes && ' for ', hasBytes && estimate(sum, measure === TIME ? UNCOMPRESSED : measure),
      hasBytes && { calls: ' calls', compressed: ' compressed' }[measure.name], sum.ratio && ', ratio ', sum.ratio && ratioOf(sum))));
}

function drawEntries(view) {
  const { model, order, measure } = view, caller = view.facet('caller');
  const entries = view.sorted([...groupBy(view.selected, row => model.columns.entry[row])], ([, rows]) => rows, ([, rows]) => caller.valuesOf(rows[0])[0]);
  const isUsual = order.by.measure === measure && !order.isReversed;
  fill(byId('costliest-title'), isUsual && measure === TIME ? 'Costliest sites' : 'Sites by caller');
  fill(byId('costliest-order'), isUsual ? `By their share of the ${measure.noun} in codecs.` : view.orderInWords());
  fill(byId('entry-list'), entries.slice(0, FIRST_ENTRIES).map(([entry, rows]) => entryCard(view, entry, rows)));
  fill(byId('more-entries'), entries.length > FIRST_ENTRIES &&
    view.linkTo('breakdown-section', { by: 'caller' }, 'all callers', `All ${formatCount(entries.length)} callers`));
  byId('costliest').hidden = !entries.length;
}

// The modules that have no names or no lines near the codec, unless the command's notes tell of them.
function namelessRemark(model) {
  if (!model.rows.length || model.caveats.some(caveat => /^Names are missing|--debug-dir/.test(caveat))) return '';
  if (model.rows.every(row => !model.stacks.depth[model.columns.stack[row]] && !model.kindOf(row).overflow))
    return 'No site has a stack, so none has a name or a line. `comptrace doctor PROGRAM` says what can be seen of the program.';
  const modules = new Set();
  let lacksNames = false;
  for (let entry = 0; entry < model.entries.count; entry++) {
    for (const frame of model.framesOfEntry(entry, ['unnamed', 'title']).filter(each => !model.lineOf(each) && !model.roleOf(each))) {
      const hasName = Boolean(model.frameText(frame, 'function')), [, module] = model.frameText(frame, hasName ? 'address' : 'name').match(/^(.+)\+0x\w+$/) ?? [];
      if (module) modules.add(module);
      lacksNames ||= Boolean(module) && !hasName;
    }
  }
  return modules.size && `${lacksNames ? 'Names and source lines' : 'Source lines'} are missing in ${[...modules].slice(0, LISTED_MODULES).join(', ')}` +
    `${modules.size > LISTED_MODULES ? ' and others' : ''}, for want of debug information. Install the debug package (\`-dbgsym\` on Debian and Ubuntu), ` +
    'or set `DEBUGINFOD_URLS`, or give `--debug-dir` a folder with debug files, and run `comptrace report` again. Build your own code with `-g`.';
}

function nextSteps(model) {
  const pid = model.rows.length && model.labelsOf(0).find(label => /^pid=\d+$/.test(label))?.slice('pid='.length);
  if (!model.rows.length && !model.totals.length) {
    return model.meta.is_scan ? [['sudo comptrace scan --all --duration 30', 'looks at every process, for longer: do it under load']]
      : [['comptrace doctor PROGRAM', 'says what can be seen of it, and why'], ['comptrace scan -- COMMAND', 'looks for any codec, from outside']];
  }
  if (!model.rows.length) return [['comptrace run -- COMMAND', 'samples calls with the usual options, for their sites and time']];
  if (!model.all.counted)
    return [[pid ? `sudo comptrace attach ${pid}` : 'comptrace run -- COMMAND', 'adds calls, bytes, levels and waste, for the codecs that comptrace wraps']];
  const advise = ['comptrace record -- COMMAND && comptrace advise comptrace.rec', 'tries other levels and codecs on your own data'];
  return !model.is_worth_fixing ? [advise] : [
    ['comptrace run -o after.json -- COMMAND', 'after a fix; or `attach` to a process'],
    ['comptrace diff PROFILE after.json', 'says whether it worked'],
    ...model.findings.some(finding => finding.kind === 'costly-level') ? [advise] : []];
}

// These are of the whole profile, whatever the view.
function drawLimits(model) {
  const isEmpty = !model.rows.length, nameless = namelessRemark(model), item = text => make('li', withCode(text.replace(/^\s*- /, '')));
  const notes = [...model.unseen, ...model.caveats, nameless].filter(Boolean);
  fill(byId('why-empty'), isEmpty && [...model.totals.length ? [] : model.why_no_calls.slice(1), ...notes].map(item));
  fill(byId('unseen').querySelector('ul'), !isEmpty && notes.map(item));
  byId('unseen').hidden = isEmpty || !notes.length;
  byId('findings').hidden = isEmpty;
  fill(byId('partial-sight'), makeButton('button.link.flag', () => goTo(byId('unseen')),
    'Some compression was not seen, so the true figures are higher. See what, and why.')).hidden = isEmpty || !model.unseen.length;
  fill(byId('steps'), nextSteps(model).map(([command, purpose]) => make('li', make('code.command', command), ' ', make('span.quiet', withCode(purpose)))));
}
