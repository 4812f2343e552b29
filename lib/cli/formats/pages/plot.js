
// The frame and labels of a scatter plot, and the axes of one of ratio against speed.

// An axis of powers of two around the values, from one pixel to another.
function logScale(values, from, to) {
  const logs = values.map(Math.log2), low = Math.floor(Math.min(...logs) - 0.25), high = Math.ceil(Math.max(...logs) + 0.25);
  const every = Math.ceil((high - low) / 6), ticks = [];
  for (let log = Math.ceil(low / every) * every; log <= high; log += every) ticks.push(2 ** log);
  return { ticks, at: value => from + (to - from) * (Math.log2(value) - low) / (high - low) };
}

class Plot {
  // It is as wide as the panel, and has so much room on the left for the labels of an axis.
  constructor(panel, height, left) {
    const width = Math.max(panel.clientWidth - 32, 240);
    Object.assign(this, { width, height, left, right: width - 30, top: 12, bottom: height - 44 });
  }

  // Puts each name to the right or the left of its mark, where that covers no mark or other name.
  labels(namedMarks, allMarks) {
    const LETTER_WIDTH = 6.5, HALF_LINE = 6;
    const taken = allMarks.map(({ x, y, radius }) => [x - radius, y - radius, x + radius, y + radius]);
    const isFree = ([left, top, right, bottom]) => left >= this.left && right <= this.width &&
      taken.every(box => right <= box[0] || bottom <= box[1] || left >= box[2] || top >= box[3]);
    return namedMarks.flatMap(({ name, x, y, radius }) => {
      const width = name.length * LETTER_WIDTH;
      const box = [x + radius + 4, x - radius - 4 - width].map(left => [left, y - HALF_LINE, left + width, y + HALF_LINE]).find(isFree);
      if (!box) return [];
      taken.push(box);
      return makeShape('text', box[0] > x ? { x: box[0], y: y + 4 } : { x: box[2], y: y + 4, 'text-anchor': 'end' }, name);
    });
  }
}

class RatioSpeedPlot extends Plot {
  // It has room for these speeds and ratios.
  constructor(panel, height, speeds, ratios) {
    super(panel, height, 52);
    this.x = logScale(speeds, this.left, this.right);
    this.y = logScale([1, ...ratios], this.bottom, this.top);
  }

  pointAt(speed, ratio) {
    return { x: this.x.at(speed), y: this.y.at(ratio) };
  }

  draw(caption, ...shapes) {
    const { width, height, left, right, top, bottom, x, y } = this;
    const text = (content, at, anchor) => makeShape('text', { x: at[0], y: at[1], 'text-anchor': anchor }, content);
    const ticks = width > 480 ? x.ticks : x.ticks.filter((_, index) => index % 2);
    return makeShape('svg', { viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': 'Ratio against speed' },
      ticks.flatMap(speed => [makeShape('line', { x1: x.at(speed), x2: x.at(speed), y1: top, y2: bottom }),
        text(`${formatRoundBytes(speed)}/s`, [x.at(speed), bottom + 18], 'middle')]),
      y.ticks.flatMap(ratio => [makeShape('line', { x1: left, x2: right, y1: y.at(ratio), y2: y.at(ratio), class: ratio === 1 ? 'no-gain' : '' }),
        text(`${Number(ratio.toPrecision(ratio < 1 ? 2 : 21))}x`, [left - 8, y.at(ratio) + 4], 'end')]),
      text(caption, [(left + right) / 2, height - 4], 'middle'), ...shapes);
  }
}
