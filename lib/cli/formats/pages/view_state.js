
// A page's view, kept in the URL's fragment so that it can be reloaded, undone and sent on.

class ViewState {
  // `defaults` has a string or a list of strings for each name, and the fragment has only what differs.
  // Anyone can type a fragment, so `draw` must make do with any strings. It is not called for the first view.
  constructor(defaults, draw) {
    Object.assign(this, { defaults, draw });
    this.values = this.parse(location.hash);
    window.addEventListener('hashchange', () => {
      this.gesture = undefined;
      this.show(this.parse(location.hash));
    });
  }

  parse(fragment) {
    const given = new URLSearchParams(fragment.slice(1));
    return Object.fromEntries(Object.entries(this.defaults).map(([name, usual]) =>
      [name, !given.has(name) ? usual : Array.isArray(usual) ? given.getAll(name) : given.get(name)]));
  }

  // The fragment of this view with some changes, for a link.
  fragmentWith(changes) {
    const values = { ...this.values, ...changes };
    return `#${new URLSearchParams(Object.entries(this.defaults).flatMap(([name, usual]) =>
      JSON.stringify(values[name]) === JSON.stringify(usual) ? [] : [values[name]].flat().map(value => [name, value])))}`;
  }

  // Changes in a row by the same `gesture`, such as 'typing', are one step of the history.
  change(changes, gesture) {
    const fragment = this.fragmentWith(changes);
    if (fragment === this.fragmentWith({})) return;
    const continues = gesture !== undefined && gesture === this.gesture;
    this.gesture = gesture;
    try {
      history[continues ? 'replaceState' : 'pushState'](null, '', fragment);
    } catch {
      // A sandboxed preview has no history, and Safari rations it. The view changes all the same.
    }
    this.show(this.parse(fragment));
  }

  show(values) {
    this.values = values;
    keepingFocus(() => this.draw(values));
  }
}

// A few letters that stand for a long name in a URL: 32 bits of FNV-1a.
function digest(text) {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(36);
}
