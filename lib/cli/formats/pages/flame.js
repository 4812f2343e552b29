
// A flame graph of any items that have a path and a width. Its tree is built only where it is looked at,
// and only so many boxes are drawn, so the work does not grow with the number of frames.

const BOX_HEIGHT = 20, NARROWEST_BOX = 4, NARROWEST_LABEL = 24, BUNDLE_WIDTH = 90, LETTER_WIDTH = 6.8;
const MOST_BOXES = 2000, MOST_LEVELS = 300, MOST_ANCESTORS = 12;

// A node is { step, items, depth, parent, isBundle }: the items whose paths agree in their first `depth` steps.
// A step is any object with a `name`. Steps are alike if their `key` is, or else their name.
class FlameGraph {
  // The options are `items` and these functions:
  //   stepAt(item, depth)  a step of the item's path, from the outermost, or undefined past its end
  //   widthOf(item)        0 leaves the item out
  //   decorate(box, node)  gives the box its colour, as `tinted` does, and any classes
  //   describe(node)       the children of its tooltip
  //   onZoom(address)      the user asks for this zoom: keep it in the view, and call draw
  //   order(a, b)          of two neighbours { node, width }; optional, and the widest comes first
  constructor(element, options) {
    Object.assign(this, { element, order: (a, b) => b.width - a.width }, options);
    this.setItems(options.items);
    element.classList.add('flame');
    element.setAttribute('role', 'group');
    element.setAttribute('aria-label', 'Flame graph. The arrow keys move, Enter zooms, and Escape zooms out.');
  }

  setItems(items) {
    this.root = { step: { name: 'all' }, items, depth: 0, parent: null };
  }

  childrenOf(node) {
    if (node.children) return node.children;
    const children = new Map(), { depth } = node;
    let lastStep, child;
    for (const item of node.items) {
      const step = this.stepAt(item, depth);
      if (!step) continue;
      if (step !== lastStep) {
        const key = step.key ?? step.name;
        if (!(child = children.get(key))) children.set(key, child = { step, items: [], depth: depth + 1, parent: node });
        lastStep = step;
      }
      child.items.push(item);
    }
    return node.children = [...children.values()];
  }

  widthOfNode({ items }) {
    let width = 0;
    for (const item of items) width += this.widthOf(item);
    return width;
  }

  sizedChildren(node) {
    return this.childrenOf(node).map(child => ({ node: child, width: this.widthOfNode(child) }))
      .filter(child => child.width > 0).sort(this.order);
  }

  // Neighbours that are too narrow to draw. Zooming into the bundle spreads them out.
  bundleOf(parent, children) {
    return { step: { name: counted(children.length, 'narrow frame') }, isBundle: true, children,
      parent: parent.isBundle ? parent.parent : parent, depth: parent.depth, items: children.flatMap(child => child.items) };
  }

  // A short text for a URL: a digest of each step, and for a bundle those of its ends. The root's is empty.
  addressOf(node) {
    const steps = [];
    for (; node.parent; node = node.parent)
      steps.push(node.isBundle ? `${stepDigest(node.children[0])}_${stepDigest(node.children.at(-1))}` : stepDigest(node));
    return steps.reverse().join('.');
  }

  // An address that leads nowhere gives the last node on its way.
  nodeAt(address) {
    let node = this.root;
    for (const [first, last] of address ? address.split('.').map(step => step.split('_')) : []) {
      if (last) {
        const children = this.sizedChildren(node).map(child => child.node);
        const [from, to] = [first, last].map(end => children.findIndex(child => stepDigest(child) === end)).sort((a, b) => a - b);
        return from < 0 ? node : this.bundleOf(node, children.slice(from, to + 1));
      }
      const child = this.childrenOf(node).find(each => stepDigest(each) === first);
      if (!child) break;
      node = child;
    }
    return node;
  }

  // Widths are in pixels, and `scale` is pixels for each unit of widthOf.
  childBoxes(above, scale) {
    const sized = this.sizedChildren(above.node), boxes = [], isNarrow = child => child?.width * scale < NARROWEST_BOX;
    let { left } = above;
    for (let first = 0, end = 1; first < sized.length; first = end++) {
      let { node } = sized[first], width = sized[first].width * scale;
      if (isNarrow(sized[first])) {
        for (; isNarrow(sized[end]) && width < BUNDLE_WIDTH; end++) width += sized[end].width * scale;
        if (end - first > 1) node = this.bundleOf(above.node, sized.slice(first, end).map(child => child.node));
      }
      if (width >= 1) boxes.push({ node, left, width, above, closed: node.isBundle });
      left += width;
    }
    return boxes;
  }

  // Returns the boxes of each level. A closed box has more below it than is drawn.
  layOut(top, scale) {
    const levels = [[top]];
    for (let count = 1; ;) {
      // As the boxes run out, the narrow ones stop first.
      const narrowest = NARROWEST_BOX * 2 ** Math.max(0, 10 * count / MOST_BOXES - 5);
      const level = levels.at(-1).flatMap(box => {
        box.closed ||= (box.width < narrowest || levels.length === MOST_LEVELS) &&
          box.node.items.some(item => this.stepAt(item, box.node.depth));
        return box.closed ? [] : this.childBoxes(box, scale);
      });
      if (!level.length) return levels;
      levels.push(level);
      count += level.length;
    }
  }

  // Draws from the node `zoom`, as nodeAt gives it. If that has no width, it shows the text `whyEmpty`.
  draw(zoom, whyEmpty) {
    const { element } = this, width = element.clientWidth, whole = this.widthOfNode(zoom);
    const focused = this.levels?.flat().find(box => box.button === document.activeElement);
    if (!(whole > 0)) {
      this.levels = [];
      fill(element, make('p.quiet', whyEmpty)).style.height = '';
      return;
    }
    const ancestors = [], top = { node: zoom, left: 0, width, zoomed: true };
    for (let node = zoom.parent, below = top; node; node = node.parent)
      if (ancestors.length < MOST_ANCESTORS || !node.parent) ancestors.unshift([below = below.above = { node, left: 0, width, ancestor: true }]);
    this.levels = [...ancestors, ...this.layOut(top, width / whole)];
    const buttons = this.levels.flatMap((level, index) => level.map(box => this.makeBox(box, index, width)));
    fill(element, buttons).style.height = `${this.levels.length * BOX_HEIGHT}px`;
    this.tabStop = (focused && this.levels.flat().find(box => box.node === focused.node)) || top;
    this.tabStop.button.tabIndex = 0;
    if (focused) this.tabStop.button.focus({ preventScroll: true });
    hideTooltip();
  }

  makeBox(box, level, fullWidth) {
    const { node, left, width } = box;
    const button = makeButton('button.frame', () => this.onZoom(this.addressOf(node)), width >= NARROWEST_LABEL && labelWithin(node.step.name, width));
    for (const state of ['closed', 'zoomed', 'ancestor']) if (box[state]) button.classList.add(state);
    button.setAttribute('aria-label', printable(node.step.name));
    button.tabIndex = -1;
    button.onkeydown = event => this.onKey(event, box, level);
    Object.assign(button.style, { left: `${100 * left / fullWidth}%`, width: `${100 * width / fullWidth}%`, top: `${level * BOX_HEIGHT}px` });
    this.decorate(button, node);
    return box.button = withTooltip(button, () => this.describe(node));
  }

  // The graph is one stop for Tab, and the arrows move within it.
  onKey(event, box, level) {
    const row = this.levels[level], place = row.indexOf(box);
    const moves = { ArrowLeft: row[place - 1], ArrowRight: row[place + 1], Home: row[0], End: row.at(-1),
      ArrowUp: box.above, ArrowDown: this.levels[level + 1]?.find(below => below.above === box) };
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (event.key === 'Escape') this.onZoom('');
    if (!Object.hasOwn(moves, event.key)) return;
    event.preventDefault();
    this.tabStop.button.tabIndex = -1;
    this.tabStop = moves[event.key] ?? box;
    this.tabStop.button.tabIndex = 0;
    this.tabStop.button.focus();
  }
}

// A C++ name loses its namespaces and classes before its own word is cut.
function labelWithin(name, width) {
  while (name.length * LETTER_WIDTH > width && /^\w+::./.test(name)) name = name.slice(name.indexOf('::') + 2);
  return name;
}

const stepDigest = ({ step }) => digest(step.key ?? step.name);
