
// The saved profile (doc/formats.md), arranged for drawing.

// Its title, which says what time the profile has, is set by buildModel.
const TIME = { field: 'cpu_ns', noun: 'time', format: formatTime };
const CALLS = { field: 'calls', title: 'Calls', noun: 'calls', format: formatCount };
const UNCOMPRESSED = { field: 'uncompressed_bytes', title: 'Uncompressed', noun: 'uncompressed bytes', format: formatBytes };
const COMPRESSED = { field: 'compressed_bytes', title: 'Compressed', noun: 'compressed bytes', format: formatBytes };
const MEASURES = [TIME, CALLS, UNCOMPRESSED, COMPRESSED];

const ESTIMATED_FIELDS = [...MEASURES.map(measure => measure.field), 'time_ns'];
const ADDITIVE_FIELDS = [...ESTIMATED_FIELDS, 'samples', 'errors', 'failed_time_ns',
  'ratio_uncompressed_bytes', 'ratio_compressed_bytes', 'ended_frames', 'ended_frames_log_size',
  'open_frames', 'open_frames_log_size'];
const SITE_FLAGS = ['dictionary', 'streamed', 'worker', 'whole_frames', 'stack_cut', 'overflow', 'scanned'];
const SIZE_BUCKETS = 32;
// What holds for a sum if it holds for any of its sites.
const PARTIAL_FLAGS = ['partlyUntimed', 'partlyCpu', 'partlyElapsed', 'incomplete', 'scanned', 'counted'];
const CLOCK_TOLERANCE = 1.05;
const NAMED_BY_FOLDER = ['__init__.py', '__main__.py', 'index.js', 'mod.rs'], MOST_FOLDERS = 32;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

const sumOf = (items, field) => items.reduce((sum, item) => sum + (item[field] ?? 0), 0);
const baseName = path => path.slice(path.lastIndexOf('/') + 1);
const codecAndDirection = item => `${item.codec} ${item.direction}`;
const hasNoVariance = site => ESTIMATED_FIELDS.every(field => !site.stderr[field]);

// Adds up sites, or earlier sums. The result has the fields of a site.
function combine(parts) {
  const sum = { stderr: {}, variance: {}, allowance: {}, call_sizes: new Array(SIZE_BUCKETS).fill(0) };
  for (const field of ADDITIVE_FIELDS) sum[field] = sumOf(parts, field);
  for (const field of ESTIMATED_FIELDS) {
    sum.variance[field] = parts.reduce((variance, part) => variance + part.variance[field], 0);
    // The sites share the allowance for unsampled calls, so a sum takes it once.
    sum.allowance[field] = parts.reduce((largest, part) => Math.max(largest, part.allowance[field]), 0);
    sum.stderr[field] = Math.sqrt(sum.variance[field] + sum.allowance[field]);
  }
  for (const part of parts) part.call_sizes.forEach((calls, bucket) => { sum.call_sizes[bucket] += calls; });
  sum.exact = parts.every(part => part.exact);
  for (const flag of PARTIAL_FLAGS) sum[flag] = parts.some(part => part[flag]);
  sum.ratio = sum.ratio_compressed_bytes ? sum.ratio_uncompressed_bytes / sum.ratio_compressed_bytes : 0;
  const frames = sum.ended_frames ? 'ended_frames' : 'open_frames';
  sum.typical_size = sum[frames] ? Math.exp(sum[`${frames}_log_size`] / sum[frames]) : 0;
  return sum;
}

// Where CPU time is unknown, elapsed time stands in for it.
function prepareSite(site) {
  const ownErrors = site.sampling_stderr ?? site.stderr;
  site.counted = !site.scanned;
  site.partlyUntimed = site.counted && site.time_ns === null;
  site.partlyCpu = site.cpu_ns !== null;
  site.partlyElapsed = !site.partlyUntimed && !site.partlyCpu;
  if (site.partlyElapsed) for (const figures of [site, site.stderr, ownErrors]) figures.cpu_ns = figures.time_ns;
  site.variance = Object.fromEntries(ESTIMATED_FIELDS.map(field => [field, ownErrors[field] ** 2]));
  site.allowance = Object.fromEntries(ESTIMATED_FIELDS.map(field =>
    [field, Math.max(site.stderr[field] ** 2 - site.variance[field], 0)]));
}

const timeTitle = group => !group.partlyElapsed ? 'CPU time' : group.partlyCpu ? 'CPU or elapsed time' : 'Elapsed time';

// As ct_share_of_cpu: 0 if it cannot be told.
function shareOfCpu({ profile, rows, all }) {
  const callers = rows.filter(row => !row.site.worker), calls = combine(callers), whole = profile.meta.cpu_ns;
  if (!whole || all.cpu_ns - 3 * calls.stderr.cpu_ns > CLOCK_TOLERANCE * whole ||
    (calls.partlyElapsed && callers.some(row => row.site.workers))) return 0;
  return Math.min(all.cpu_ns / whole, 1);
}

// A site is exact if every call of its codec and direction was sampled.
function markExactSites(profile) {
  const totals = new Map(profile.totals.map(total => [codecAndDirection(total), total]));
  for (const [key, sites] of groupBy(profile.sites.filter(site => site.counted), codecAndDirection)) {
    const exact = sites.every(hasNoVariance) &&
      (profile.meta.filtered || sumOf(sites.filter(site => !site.worker), 'samples') === totals.get(key)?.calls);
    for (const site of sites) site.exact = !site.incomplete && (site.worker ? hasNoVariance(site) : exact);
  }
}

// One box of a path through the flame graph.
const makeStep = (name, place = '') => ({ name, place, searchText: `${name}\n${place}`.toLowerCase() });

// As ct_short_path: the base name, with as many folders as tell it from the other paths.
function shortPaths(paths) {
  const short = new Map();
  const endOf = ({ parts }, count) => parts.slice(-count).join('/');
  let left = Array.from(new Set(paths), path => ({ path, parts: path.split('/') }));
  for (let count = 1; left.length; count++) {
    const alike = groupBy(left, each => endOf(each, count));
    left = left.filter(each => {
      const isDone = count > MOST_FOLDERS || (alike.get(endOf(each, count)).length === 1 &&
        !(count === 1 && NAMED_BY_FOLDER.includes(each.parts.at(-1))));
      if (isDone) short.set(each.path, count > MOST_FOLDERS ? each.path : endOf(each, count));
      return !isDone;
    });
  }
  return short;
}

// A step for each frame. Its role and a site's title are the command's, and come with the profile.
function frameSteps({ frames, modules }) {
  const short = shortPaths(frames.map(frame => frame.file).filter(Boolean));
  const namesakes = groupBy(frames.filter(frame => frame.language && frame.file), frame => frame.function);
  const hasNamesakes = new Map(Array.from(namesakes, ([name, group]) => [name, group.some(each => each.file !== group[0].file)]));
  return frames.map(frame => {
    const path = modules[frame.module]?.path, file = short.get(frame.file);
    const address = path === undefined ? '[unknown]' : `${baseName(path)}+0x${frame.offset.toString(16)}`;
    const line = file && file + (frame.line ? `:${frame.line}` : '');
    const step = !frame.function ? makeStep(address, line)
      : makeStep(frame.function + (file && frame.language && hasNamesakes.get(frame.function) ? ` (${file})` : ''),
        (line || (frame.language ? '' : address)) + (frame.inlined ? ' (inlined)' : ''));
    return { ...step, line, role: frame.role, searchText: `${step.searchText}\n${frame.file?.toLowerCase() ?? ''}` };
  });
}

// Neighbouring frames of the runtime become one step, which still answers to their names.
function foldRuntime(stack, title) {
  const runs = [];
  const folds = step => step?.role === 'runtime' && step !== title;
  stack.forEach((step, depth) => folds(step) && folds(stack[depth - 1]) ? runs.at(-1).push(step) : runs.push([step]));
  return runs.map(run => run.length === 1 ? run[0]
    : { name: '[runtime]', role: 'runtime', folded: run, searchText: run.map(step => step.searchText).join('\n') });
}

function stackOf(site, frames) {
  const title = frames[site.title];
  return { title, stack: foldRuntime(site.stack.map(index => frames[index]), title) };
}

function settingOf(site) {
  return site.level === null ? site.codec : `${site.codec}:${site.level}`;
}

// The stacks at which a row's streams are worked on, but for its own. The costliest come first.
function otherStacksOf(sites, frames) {
  return Array.from(groupBy(sites, site => site.stack.join()).values(),
    group => ({ cpu_ns: sumOf(group, 'cpu_ns'), ...stackOf(group[0], frames) })).slice(1);
}

// A row has the sites that work on the same streams, or else those that differ only in their
// window, which zstd fits to each input. It is placed at the costliest.
function makeRow(sites, frames) {
  const [site] = sites;
  const windows = sites.map(each => each.window_log).filter(Boolean).sort((a, b) => a - b);
  const smallest = sites.find(each => each.window_log === windows[0]) ?? site;
  const labels = Object.entries(site.labels).map(([key, value]) => `${key}=${value}`);
  const { stack, title } = stackOf(site, frames);
  const gap = site.overflow ? '[table full]' : stack.length ? site.stack_cut && '[cut]'
    : site.scanned && !site.stack_cut ? '[whole program]' : '[no stack]';
  const row = Object.assign(combine(sites), {
    site, labels, title, findings: [], codec: site.codec, direction: site.direction,
    algorithm: smallest.algorithm + (windows.at(-1) > windows[0] ? `-${windows.at(-1)}` : ''),
    otherStacks: otherStacksOf(sites, frames),
    stack: gap ? [...stack, makeStep(gap)] : stack,
  });
  // Labels come late, or a thousand tenants would cut each function into a thousand pieces. Pools are few.
  const labelSteps = ofThread => labels.filter(label => label.startsWith('thread=') === ofThread).map(label => makeStep(label));
  row.path = [makeStep(site.program || '[unknown]'), ...labelSteps(true), ...[...row.stack].reverse(),
    ...labelSteps(false), { ...makeStep(`${settingOf(site)} ${site.direction}`), isCodec: true }];
  return row;
}

function buildModel(profile) {
  profile.sites.forEach(prepareSite);
  markExactSites(profile);
  const frames = frameSteps(profile);
  const rowKey = site => site.stream_group ?? JSON.stringify([site.codec, site.direction, site.level, site.workers,
    site.program, site.labels, site.stack, site.partlyUntimed, SITE_FLAGS.map(flag => site[flag])]);
  const rowOfSite = new Map();
  const rows = Array.from(groupBy(profile.sites, rowKey).values(), sites => {
    const row = makeRow(sites, frames);
    for (const site of sites) rowOfSite.set(site, row);
    return row;
  });
  rows.sort((a, b) => b.cpu_ns - a.cpu_ns || b.uncompressed_bytes - a.uncompressed_bytes);
  rows.forEach((row, index) => { row.rank = index + 1; });

  const findings = profile.findings.map(finding => ({ ...finding, row: rowOfSite.get(profile.sites[finding.site]) }));
  for (const finding of findings) finding.row.findings.push(finding);
  // The costliest codecs get the hues that are easiest to tell apart.
  const codecs = new Set([...rows, ...profile.totals].map(item => item.codec));
  const hues = new Map([...codecs].map((codec, index) => [codec, HUES[index % HUES.length]]));
  const all = combine(rows);
  TIME.title = timeTitle(all);
  return { profile, rows, findings, hues, all };
}

function rowMatches(row, query) {
  const matches = steps => steps.some(step => step.searchText.includes(query));
  return matches(row.path) || row.otherStacks.some(other => matches(other.stack)) ||
    row.algorithm.toLowerCase().includes(query) || row.findings.some(finding => finding.kind.includes(query.replaceAll(' ', '-')));
}
