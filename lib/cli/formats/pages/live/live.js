
// The page of `serve`: it asks the server for what is new, and draws it in place.

const POLL_EVERY = 1000, LATE_AFTER = 3000, GIVE_UP_AFTER = 15e3;
const NO_ANSWER = 'The server does not answer. It is busy, stopped or out of reach.';
const WINDOWS = [1, 5, 15].map(minutes => ({ key: String(minutes), title: `${minutes} min`, span: minutes * 60e3 }));
const USUAL_VIEW = { minutes: '5', order: CPU.key, search: '', sites: '', open: [] };
const ROUTES = [['report', 'Full report'], ['report?seconds=10', 'Report of the next 10 s'], ['profile.json', 'JSON'],
  ['debug/pprof/compression', 'pprof'], ['metrics', 'Metrics']];

// The page is the server's root, under whatever prefix a proxy gives it, with or without a last slash.
const routeAddress = route => `${location.origin}${location.pathname.replace(/\/?$/, '/')}${route}`;

// Events and codecs appear above the section that the user works in. The browser holds only the top of the screen still.
function keepingPlace(redraw) {
  const focused = document.activeElement, { top, bottom } = focused.getBoundingClientRect();
  const section = scrollY > 0 && bottom > 0 && top < innerHeight && focused.closest('section'), before = section && section.getBoundingClientRect().top;
  redraw();
  const shift = section ? section.getBoundingClientRect().top - before : 0;
  if (Math.abs(shift) >= 1) scrollBy(0, shift);
}

class LivePage {
  history = new RateHistory();
  siteOrder = [];

  constructor(update) {
    this.view = new ViewState(USUAL_VIEW, () => this.draw());
    this.receive(update);
    fill(byId('routes'), ROUTES.map(([route, title]) => withAttributes(make('a', title), { href: routeAddress(route) })));
    connectSearch(byId('find'), this.view);
    byId('pause').onclick = () => {
      this.isPaused = !this.isPaused;
      this.draw();
      this.poll();
    };
    document.onvisibilitychange = () => this.poll();
    setInterval(() => this.poll(), POLL_EVERY);
    this.draw();
  }

  receive(update) {
    this.history.add(update);
    this.outage = undefined;
    this.receivedAt = performance.now();
  }

  // A page that is paused or hidden asks nothing, and catches up from the server's history afterwards.
  async poll() {
    if (this.isPaused || document.hidden) return;
    if (this.askedAt !== undefined) {
      if (performance.now() - this.askedAt > LATE_AFTER) this.outage ??= NO_ANSWER;
      if (this.outage) this.draw();
      return;
    }
    this.askedAt = performance.now();
    const { update, outage } = await this.ask();
    this.askedAt = undefined;
    if (this.isPaused) return;
    if (update) this.receive(update);
    else this.outage = outage;
    this.draw();
  }

  async ask() {
    try {
      const answer = await fetch(routeAddress(`live.json?after=${this.history.end}`), { signal: AbortSignal.timeout(GIVE_UP_AFTER) });
      const update = answer.ok && await answer.json().catch(() => undefined);
      return update?.server_start ? { update } : { outage: `The server is gone, and something else answers in its place (status ${answer.status}).` };
    } catch (error) {
      return { outage: error.name === 'TimeoutError' ? NO_ANSWER : 'The server is gone: comptrace serve has stopped, or is out of reach.' };
    }
  }

  moveCursor(time) {
    if (time === this.cursor) return;
    this.cursor = time;
    this.draw();
  }

  draw() {
    const { history, view, outage } = this, { minutes, order, search } = view.values;
    const chosenWindow = optionOf(WINDOWS, minutes, USUAL_VIEW.minutes), measure = optionOf(MEASURES, order);
    if (outage && !this.isPaused) this.outageLength = performance.now() - this.receivedAt;
    const end = outage ? history.now + this.outageLength : history.end > history.serverStart ? history.end : history.now;
    const timeline = new Timeline(history, end, chosenWindow.span), recent = outage ? [] : history.recent();
    const subject = `${history.files.map(file => file.path).slice(0, 3).join(', ')}${history.files.length > 3 ? ` and ${history.files.length - 3} more` : ''}`;
    document.title = printable(`${outage ? 'Disconnected: ' : ''}${subject} · comptrace`);
    patch(byId('subject'), history.totals?.host ? `${subject} on ${history.totals.host}` : subject);
    patch(byId('windows'), oneOfButtons('How far back', WINDOWS, chosenWindow, key => view.change({ minutes: key })));
    patch(byId('orders'), oneOfButtons('Order by', MEASURES.slice(0, 3), measure, key => view.change({ order: key })));
    showSearch(byId('find'), search);
    keepingPlace(() => {
      drawStatus(this);
      drawCodecRates(this, timeline, recent);
      drawSiteRates(this, timeline, recent, measure);
      drawTotals(this);
    });
  }
}

startPage('live', update => new LivePage(update));
