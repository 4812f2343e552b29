'use strict';

// Figures and text as people read them. The rules are those of base/units.c and snapshot/summary.c.

const CONFIDENCE_95 = 1.96, ENOUGH_SAMPLES = 30, WIDEST_SOUND_INTERVAL = 0.25;
const LONGEST_TEXT = 2000;

function threeDigits(value) {
  return value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

// Each unit comes with how many of it make the next.
function scaled(value, units) {
  let index = 0;
  for (; index < units.length - 1 && value >= 999.5; index++) value /= units[index][1];
  return `${index ? threeDigits(value) : value.toFixed(0)} ${units[index][0]}`;
}

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'].map(name => [name, 1024]);
const TIME_UNITS = [['ns', 1000], ['µs', 1000], ['ms', 1000], ['s', 60], ['min', 60], ['h']];

const formatBytes = bytes => scaled(bytes, BYTE_UNITS);
const formatTime = nanoseconds => scaled(nanoseconds, TIME_UNITS);
const formatSpeed = bytesPerSecond => `${formatBytes(bytesPerSecond)}/s`;
const formatCount = count => Math.round(count).toLocaleString('en-US');
const formatRatio = ratio => `${threeDigits(ratio)}x`;
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

// For the powers of two on an axis.
function formatRoundBytes(bytes) {
  const index = Math.min(Math.max(Math.floor(Math.log2(bytes) / 10), 0), BYTE_UNITS.length - 1);
  return `${bytes / 1024 ** index} ${BYTE_UNITS[index][0]}`;
}

function formatPercent(fraction) {
  if (fraction > 0 && fraction < 0.0005) return '<0.1%';
  return `${(100 * fraction).toFixed(fraction < 0.9995 ? 1 : 0)}%`;
}

function isRough(group, value, error = 0) {
  return !group.exact &&
    (group.incomplete || group.samples < ENOUGH_SAMPLES || CONFIDENCE_95 * error > WIDEST_SOUND_INTERVAL * value);
}

function formatInterval(value, error) {
  if (!(error > 0 && value > 0)) return '';
  const interval = CONFIDENCE_95 * error / value;
  return `±${(100 * Math.max(interval, 0.001)).toFixed(interval < 0.0995 ? 1 : 0)}%`;
}

// Someone else's text. What would hide or reorder its neighbours is shown as bytes.
function printable(text) {
  const hex = byte => `\\x${byte.toString(16).padStart(2, '0')}`;
  return (text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text)
    .replace(/[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
      character => Array.from(new TextEncoder().encode(character), hex).join(''));
}
