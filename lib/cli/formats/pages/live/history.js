
// The intervals that the server has sent, and rates over them. Times are the server's, in Unix milliseconds.

const LONGEST_HISTORY = 15 * 60e3, RECENT = 5e3, MOST_IDLE_NAMES = 5000;

const formatRate = perSecond => `${perSecond > 0 && perSecond < 10 ? Number(perSecond.toPrecision(2)) : formatCount(perSecond)}/s`;
const formatCores = nanoseconds => nanoseconds > 0 && nanoseconds < 1e7 ? `${Number((nanoseconds / 1e7).toPrecision(2))}%` : formatPercent(nanoseconds / 1e9);

// An activity is the number of samples, and then each of these with its standard error.
const MEASURES = [
  { key: 'cpu', title: 'CPU', format: formatCores },
  { key: 'calls', title: 'Calls', format: formatRate },
  { key: 'bytes', title: 'Uncompressed', format: formatSpeed },
  { key: 'packed', title: 'Compressed', format: formatSpeed },
].map((measure, index) => ({ ...measure, at: 1 + 2 * index }));
const [CPU, CALLS, UNCOMPRESSED] = MEASURES;

// Each picks some activities of an interval.
const ALL_CODECS = interval => Object.values(interval.codecs);
const ofCodec = name => interval => Object.hasOwn(interval.codecs, name) ? [interval.codecs[name]] : [];
const ofSite = key => interval => Object.hasOwn(interval.sites, key) ? [interval.sites[key]] : [];

// For each second of some intervals that have rates.
function rateOver(intervals, pick, { at }) {
  let seconds = 0, samples = 0, sum = 0, variance = 0;
  for (const interval of intervals) {
    seconds += (interval.end - interval.start) / 1000;
    for (const activity of pick(interval)) {
      samples += activity[0];
      sum += activity[at];
      variance += activity[at + 1] ** 2;
    }
  }
  const value = sum / seconds, error = Math.sqrt(variance) / seconds;
  return { value, error, samples, rough: isRough({ exact: !error, samples }, value, error) };
}

class RateHistory {
  intervals = [];
  events = []; // { time, kind }
  names = new Map();

  get end() {
    return this.intervals.at(-1)?.end ?? 0;
  }

  add(update) {
    const paths = JSON.stringify(update.files.map(file => file.path));
    if (this.paths !== paths) Object.assign(this, { intervals: [], events: [], totals: undefined });
    if (this.serverStart && this.serverStart !== update.server_start) {
      // The new server's clock may be behind the old one's.
      this.intervals = this.intervals.filter(interval => interval.end <= update.server_start);
      this.events.push({ time: update.server_start, kind: 'server' });
    }
    for (const interval of update.intervals.filter(each => each.start >= this.end)) {
      this.intervals.push(interval);
      this.events.push(...interval.events.map(kind => ({ time: interval.end, kind })));
    }
    this.intervals = this.intervals.filter(interval => interval.end > update.now - LONGEST_HISTORY);
    this.events = this.events.filter(event => event.time > update.now - LONGEST_HISTORY);
    if (this.names.size > MOST_IDLE_NAMES) this.forgetIdleNames();
    for (const [key, names] of Object.entries(update.names)) this.names.set(key, names);
    Object.assign(this, { paths, serverStart: update.server_start, now: update.now, files: update.files, codecs: update.codecs });
    if (update.totals) Object.assign(this, { totals: update.totals, totalsTime: update.now });
  }

  forgetIdleNames() {
    const { sites = [], findings = [] } = this.totals ?? {};
    const used = new Set([...this.intervals.flatMap(interval => Object.keys(interval.sites ?? {})), ...[...sites, ...findings].map(each => each.site)]);
    for (const key of this.names.keys()) if (!used.has(key)) this.names.delete(key);
  }

  // Those that have rates.
  since(start) {
    return this.intervals.filter(interval => interval.end > start && interval.codecs);
  }

  // The last few seconds, but nothing from before an event or a gap. There may be none.
  recent() {
    const recent = [];
    for (const interval of this.intervals.toReversed()) {
      if (!interval.codecs || interval.start < this.serverStart || (recent.length && (interval.events.length || this.end - interval.start > 1.1 * RECENT))) break;
      recent.unshift(interval);
      if (interval.events.length) break;
    }
    return recent;
  }

  // Since when the intervals have had no calls, or undefined if the last one had some.
  quietSince() {
    const busy = this.intervals.findLastIndex(interval => !interval.codecs || rateOver([interval], ALL_CODECS, CALLS).value > 0);
    return this.intervals[busy + 1]?.start;
  }
}
