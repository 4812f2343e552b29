
// What the page says of the server, the files and the service.

const EVENT_TEXTS = {
  exited: 'The service exited.',
  started: 'The service started.',
  restarted: 'The service restarted.',
  reset: 'The counters were reset, so the totals start again.',
  replaced: 'The live file was replaced, as when a service restarts, so the totals start again.',
  lost: 'The live file went away.',
  back: 'The live file is back.',
  off: 'Counting was switched off.',
  on: 'Counting was switched on.',
  server: 'The server restarted. There are no rates for the time that it was away.',
};
const NEWS_LASTS = 60e3, QUIET_AFTER = 3e3, MOST_EVENTS = 6;

const clockTime = time => new Date(time).toLocaleTimeString('en-GB');
const shellWord = word => /^[\w./@%+=:,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

function troubleOfFile({ path, state, service, error }) {
  if (state === 'missing')
    return [`${path} is gone, so it has no rates. The service has stopped, or its file was removed; it makes a new one when it starts.`];
  if (state === 'unreadable') return [`${path} cannot be read, so it has no rates: ${error ?? 'the server’s stderr says why'}.`];
  if (service === 'gone') return [`The service has exited: no process writes to ${path}. This page carries on when it starts again.`];
  if (service === 'was gone' && state !== 'off')
    return [`The service has exited, and no other process has made a call in ${path} since. This page carries on at the next call.`];
  if (state === 'off') return [`Counting is switched off in ${path}, so it has no rates. To switch it on: `, make('code', `comptrace ctl ${shellWord(path)} enable`)];
  return undefined;
}

function quietText(history) {
  const since = history.quietSince(), live = history.files.filter(file => file.state !== 'saved');
  if (!live.length) return 'A saved profile has taken the live file’s place, and has no rates.';
  if (since === undefined || history.end - since < QUIET_AFTER) return undefined;
  return `No calls since ${clockTime(since)}. The service ${live.every(file => file.service === 'runs') ? 'runs, but is idle' : 'is idle, or has exited'}.`;
}

function drawStatus({ history, outage, isPaused }) {
  const troubles = outage ? [[`${outage} The last update was at ${clockTime(history.now)}. This page keeps trying.`]]
    : history.files.map(troubleOfFile).filter(Boolean);
  const news = history.events.filter(event => history.now - event.time < NEWS_LASTS).slice(-2);
  const calm = [quietText(history), ...news.map(({ time, kind }) => `${clockTime(time)} ${EVENT_TEXTS[kind]}`)].filter(Boolean);
  const state = isPaused ? 'Paused' : outage ? 'Disconnected' : troubles.length ? 'Waiting' : 'Live';
  byId('status-bar').className = state.toLowerCase();
  patch(byId('status'), make('strong', state), isPaused ? make('p', `This is how it was at ${clockTime(history.now)}.`)
    : troubles.length ? troubles.map(trouble => make('p', trouble)) : make('p', calm.join(' ')));
  patch(byId('pause'), isPaused ? 'Resume' : 'Pause');
  patch(byId('events'), history.events.slice(-MOST_EVENTS).reverse().map(({ time, kind }) =>
    keyed(make('li', `${clockTime(time)} ${EVENT_TEXTS[kind]}`), `${time} ${kind}`)));
}
