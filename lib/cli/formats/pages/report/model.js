
// The saved profile (doc/formats.md), arranged for drawing.

const TIME = { field: 'time_ns', title: 'Time', noun: 'time', format: formatTime };
const CALLS = { field: 'calls', title: 'Calls', noun: 'calls', format: formatCount };
const UNCOMPRESSED = { field: 'uncompressed_bytes', title: 'Uncompressed', noun: 'uncompressed bytes', format: formatBytes };
const COMPRESSED = { field: 'compressed_bytes', title: 'Compressed', noun: 'compressed bytes', format: formatBytes };
const MEASURES = [TIME, CALLS, UNCOMPRESSED, COMPRESSED];

const ADDITIVE_FIELDS = [...MEASURES.map(measure => measure.field), 'samples', 'errors', 'failed_time_ns',
  'ratio_uncompressed_bytes', 'ratio_compressed_bytes', 'ended_frames', 'ended_frames_log_size',
  'open_frames', 'open_frames_log_size'];
const SITE_FLAGS = ['dictionary', 'streamed', 'worker', 'whole_frames', 'stack_cut', 'overflow'];
const SIZE_BUCKETS = 32;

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
const hasNoVariance = site => MEASURES.every(({ field }) => !site.stderr[field]);

// Adds up sites, or earlier sums. The result has the fields of a site.
function combine(parts) {
  const sum = { stderr: {}, call_sizes: new Array(SIZE_BUCKETS).fill(0) };
  for (const field of ADDITIVE_FIELDS) sum[field] = sumOf(parts, field);
  for (const { field } of MEASURES)
    sum.stderr[field] = Math.sqrt(parts.reduce((variance, part) => variance + (part.stderr[field] ?? 0) ** 2, 0));
  for (const part of parts) part.call_sizes.forEach((calls, bucket) => { sum.call_sizes[bucket] += calls; });
  sum.exact = parts.every(part => part.exact);
  sum.partlyUntimed = parts.some(part => part.partlyUntimed);
  sum.ratio = sum.ratio_compressed_bytes ? sum.ratio_uncompressed_bytes / sum.ratio_compressed_bytes : 0;
  const frames = sum.ended_frames ? 'ended_frames' : 'open_frames';
  sum.typical_size = sum[frames] ? Math.exp(sum[`${frames}_log_size`] / sum[frames]) : 0;
  return sum;
}

// A site is exact if every call of its codec and direction was sampled.
function markExactSites(profile) {
  const totals = new Map(profile.totals.map(total => [codecAndDirection(total), total]));
  for (const [key, sites] of groupBy(profile.sites, codecAndDirection)) {
    const exact = sites.every(hasNoVariance) &&
      sumOf(sites.filter(site => !site.worker), 'samples') === totals.get(key)?.calls;
    for (const site of sites) {
      site.exact = site.worker ? hasNoVariance(site) : exact;
      site.partlyUntimed = site.time_ns === null;
    }
  }
}

// One box of a path through the flame graph.
const makeStep = (name, place = '') => ({ name, place, searchText: `${name}\n${place}`.toLowerCase() });

function frameStep(frame, modules) {
  const path = modules[frame.module]?.path;
  const address = path === undefined ? '[unknown]' : `${baseName(path)}+0x${frame.offset.toString(16)}`;
  const line = frame.file && baseName(frame.file) + (frame.line ? `:${frame.line}` : '');
  if (!frame.function) return makeStep(address, line);
  return makeStep(frame.function, (line || address) + (frame.inlined ? ' (inlined)' : ''));
}

function settingOf(site) {
  return site.level === null ? site.codec : `${site.codec}:${site.level}`;
}

// zstd fits the window to each input, so sites that differ only there make one row.
function makeRow(sites, frames) {
  const [site] = sites;
  const windows = sites.map(each => each.window_log).filter(Boolean).sort((a, b) => a - b);
  const smallest = sites.find(each => each.window_log === windows[0]) ?? site;
  const labels = Object.entries(site.labels).map(([key, value]) => `${key}=${value}`);
  const stack = site.stack.map(index => frames[index]);
  const gap = site.overflow ? '[table full]' : !stack.length ? '[no stack]' : site.stack_cut ? '[cut]' : null;
  const row = Object.assign(combine(sites), {
    site, labels, findings: [], codec: site.codec, direction: site.direction,
    algorithm: smallest.algorithm + (windows.at(-1) > windows[0] ? `-${windows.at(-1)}` : ''),
    stack: gap ? [...stack, makeStep(gap)] : stack,
  });
  // Labels come late, or a thousand tenants would cut each function into a thousand pieces.
  row.path = [makeStep(site.program || '[unknown]'), ...[...row.stack].reverse(),
    ...labels.map(label => makeStep(label)), { ...makeStep(`${settingOf(site)} ${site.direction}`), isCodec: true }];
  return row;
}

function buildModel(profile) {
  markExactSites(profile);
  const frames = profile.frames.map(frame => frameStep(frame, profile.modules));
  const rowKey = site => JSON.stringify([site.codec, site.direction, site.level, site.workers, site.program,
    site.labels, site.stack, site.partlyUntimed, SITE_FLAGS.map(flag => site[flag])]);
  const rowOfSite = new Map();
  const rows = Array.from(groupBy(profile.sites, rowKey).values(), sites => {
    const row = makeRow(sites, frames);
    for (const site of sites) rowOfSite.set(site, row);
    return row;
  });
  rows.sort((a, b) => b.time_ns - a.time_ns || b.uncompressed_bytes - a.uncompressed_bytes);
  rows.forEach((row, index) => { row.rank = index + 1; });

  const findings = profile.findings.map(finding => ({ ...finding, row: rowOfSite.get(profile.sites[finding.site]) }));
  for (const finding of findings) finding.row.findings.push(finding);
  // The costliest codecs get the hues that are easiest to tell apart.
  const codecs = new Set([...rows, ...profile.totals].map(item => item.codec));
  const hues = new Map([...codecs].map((codec, index) => [codec, HUES[index % HUES.length]]));
  return { profile, rows, findings, hues, all: combine(rows) };
}

function rowMatches(row, query) {
  return row.path.some(step => step.searchText.includes(query)) || row.algorithm.toLowerCase().includes(query) ||
    row.findings.some(finding => finding.kind.includes(query.replaceAll(' ', '-')));
}
