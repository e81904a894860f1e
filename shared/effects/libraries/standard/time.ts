import { asName, CLOCK, DAY, hole, RANDOM, taintIn, type Taint } from '../../holes.ts';
import type { Call } from '../../python/call.ts';
import { tuple } from '../../python/containers.ts';
import type { Interpreter } from '../../python/interpreter.ts';
import { leadingDates } from '../../python/operators.ts';
import { Data, plain, PyObject, taintOf, type Value } from '../../python/values.ts';
import { inert, property, takingAny, type Library, type Model } from '../library.ts';
import { addMonths, DAY_MS, FIELDS, fieldsOf, fromIso, strftime, strptime, timeOf } from './dates.ts';
import { isKnownText, methodsOf, nothing, perTask, resultOf } from './known.ts';

/** What is left of a taint once the time of day is dropped. */
const dayOnly = (taint: Taint): Taint => (taint & CLOCK ? (taint & ~CLOCK) | DAY : taint);

const daysOf = perTask(() => new Map<string, string>());

/** A `date` or a `datetime`. Its time is a number if it is known and has no zone, and otherwise a hole. */
export class Moment extends PyObject {
  readonly type: 'datetime.date' | 'datetime.datetime';
  readonly time: number | string;

  constructor(type: Moment['type'], time: number | string) {
    super();
    this.type = type;
    this.time = time;
  }

  override parts(): readonly Value[] {
    return [this.time];
  }

  override truth(): boolean {
    return true;
  }

  override distinct(): Moment {
    return typeof this.time === 'number' ? this : new Moment(this.type, hole(taintOf(this)));
  }

  override merge(other: PyObject): PyObject | undefined {
    if (!(other instanceof Moment) || other.type !== this.type) return undefined;
    return other.time === this.time ? this : new Moment(this.type, hole(taintOf(this, other)));
  }

  /** The start of its day. */
  day(py: Interpreter): number | string {
    const { time } = this;
    if (typeof time === 'number') return Math.floor(time / DAY_MS) * DAY_MS;
    if (this.type === 'datetime.date') return time;
    const days = daysOf(py);
    return days.get(time) ?? days.set(time, hole(dayOnly(taintIn(time)))).get(time)!;
  }

  format(py: Interpreter, format: string): string {
    const known = typeof this.time === 'number' && isKnownText(format) ? strftime(this.time, format) : undefined;
    if (known !== undefined) return known;
    const [, before = '', middle = '', after = ''] = /^([^%]*)(.*%[-_#]?.|)(.*)$/s.exec(format)!;
    const isOfDay = isKnownText(format) && !/%[-_#]?[^YymdejbBhaAwuUWVGgCFDxzZ%\-_#]/.test(format);
    const text = resultOf(py, 'strftime', isOfDay ? this.day(py) : this.time, middle);
    const hasNoSlash = isKnownText(middle) && !/\/|%[Dx]/.test(middle);
    const written = middle ? before + (hasNoSlash ? asName(text) : text) + after : format;
    if (!isOfDay && format.startsWith('%Y-%m-%d')) leadingDates(py).set(written, () => this.format(py, '%Y-%m-%d'));
    return written;
  }

  iso(py: Interpreter, separator: string): string {
    if (this.type === 'datetime.date') return this.format(py, '%Y-%m-%d');
    const fraction = typeof this.time === 'number' ? (this.time % 1000 ? '.%f' : '') : '%z';
    return this.format(py, `%Y-%m-%d${separator}%H:%M:%S${fraction}`);
  }

  override text(py: Interpreter): string {
    return this.iso(py, ' ');
  }

  override operate(py: Interpreter, operator: string, other: Value | undefined, reflected: boolean): Value | undefined {
    if (other instanceof Moment) {
      const [a, b] = [this.time, other.time];
      // The time between two readings of the clock says nothing of which day it is.
      if (typeof a !== 'number' || typeof b !== 'number')
        return operator === '-'
          ? new Duration(hole(taintOf(a) & taintOf(b) & CLOCK ? RANDOM : taintOf(a, b)))
          : undefined;
      if (operator === '-') return new Duration(a - b);
      return this.type === other.type && /^[<>=!]=?$/.test(operator) ? py.operate(operator, a, b) : undefined;
    }
    if (!(other instanceof Duration) || (operator !== '+' && (operator !== '-' || reflected))) return undefined;
    const sign = operator === '+' ? 1 : -1;
    const { length, months } = other;
    // A `timedelta` moves a date by whole days, and a `relativedelta` with hours makes it a datetime.
    const fits = typeof length === 'number' && (this.type === 'datetime.datetime' || length % DAY_MS === 0);
    const moved = fits && typeof this.time === 'number' ? addMonths(this.time, sign * months) : undefined;
    const time = moved === undefined ? undefined : timeOf(fieldsOf(moved + sign * (length as number)));
    return new Moment(this.type, time ?? resultOf(py, operator, this.time, length, months));
  }
}

/** A `timedelta` or a `relativedelta`, in milliseconds or as a hole. */
class Duration extends PyObject {
  readonly type = 'datetime.timedelta';
  readonly length: number | string;
  readonly months: number;

  constructor(length: number | string, months = 0) {
    super();
    this.length = length;
    this.months = months;
  }

  override parts(): readonly Value[] {
    return [this.length, this.months];
  }

  override distinct(): Duration {
    return typeof this.length === 'number' ? this : new Duration(hole(taintOf(this)));
  }

  override merge(other: PyObject): PyObject | undefined {
    if (!(other instanceof Duration)) return undefined;
    return other.length === this.length && other.months === this.months
      ? this
      : new Duration(hole(taintOf(this, other)));
  }

  override attribute(_py: Interpreter, name: string): Value {
    const isKnown = name === 'days' && typeof this.length === 'number' && this.months === 0;
    return isKnown ? Math.floor(this.length / DAY_MS) : plain(this);
  }
}

const UNITS = {
  days: DAY_MS,
  seconds: 1000,
  microseconds: 0.001,
  milliseconds: 1,
  minutes: 60_000,
  hours: 3_600_000,
  weeks: 7 * DAY_MS,
};
const MONTH_UNITS = { months: 1, years: 12 };

const duration =
  (positional: readonly string[]): Model =>
  (call) => {
    const given = [...call.args.map((one, index) => [positional[index] ?? '', one] as const), ...call.keywords];
    const total = (units: Record<string, number>) =>
      given.reduce((sum, [name, count]) => sum + (units[name] ?? 0) * (count as number), 0);
    const isKnown =
      given.length === call.values.length &&
      given.every(([name, count]) => typeof count === 'number' && (name in UNITS || name in MONTH_UNITS));
    return isKnown && Number.isSafeInteger(total(UNITS))
      ? new Duration(total(UNITS), total(MONTH_UNITS))
      : new Duration(resultOf(call.py, 'duration', ...given.flat(), ...call.values));
  };

const unknown = (type: Moment['type'], call: Call, taint = taintOf(...call.values)) =>
  new Moment(type, hole(type === 'datetime.date' ? dayOnly(taint) : taint));

/** A constructor, or `replace`, which takes what it is not given from `base`. */
function fromFields(type: Moment['type'], call: Call, base?: Moment): Moment {
  const { py } = call;
  const given = FIELDS.map((name, index) => call.arg(index, name));
  const others = typeof base?.time === 'number' ? fieldsOf(base.time) : base ? [] : [0, 0, 0, 0, 0, 0, 0];
  const fields = given.map((one, index) => one ?? others[index]);
  const zone = call.arg(7, 'tzinfo') ?? null;
  const time = zone === null && fields.every((one) => typeof one === 'number') ? timeOf(fields) : undefined;
  const start = base && (given.slice(3).includes(undefined) ? base.time : base.day(py));
  return new Moment(type, time ?? resultOf(py, 'fields', start ?? null, zone, ...given.map((one) => one ?? null)));
}

const parsing =
  (type: Moment['type'], parse: (text: string, format: string) => number | undefined): Model =>
  (call) => {
    const [text = '', format = ''] = call.values.map((one) => call.py.text(one));
    const time = call.keywords.size === 0 && isKnownText(text + format) ? parse(text, format) : undefined;
    return new Moment(type, time ?? resultOf(call.py, 'parse', text, format));
  };

const numberOf = (self: Moment, py: Interpreter, ofDay: boolean, known: (time: number) => number): Value =>
  typeof self.time === 'number' ? known(self.time) : plain(ofDay ? self.day(py) : self.time);
const weekday = (time: number) => (new Date(time).getUTCDay() + 6) % 7;

const METHODS: Record<string, (self: Moment, call: Call) => Value> = {
  strftime: (self, call) => self.format(call.py, call.text(0, 'format') ?? ''),
  isoformat: (self, call) =>
    call.arg(1, 'timespec') === undefined ? self.iso(call.py, call.text(0, 'sep') ?? 'T') : call.py.text(plain(self)),
  date: (self, { py }) => new Moment('datetime.date', self.day(py)),
  replace: (self, call) => fromFields(self.type, call, self),
  astimezone: (self) => new Moment(self.type, hole(taintOf(self))),
  weekday: (self, { py }) => numberOf(self, py, true, weekday),
  isoweekday: (self, { py }) => numberOf(self, py, true, (time) => weekday(time) + 1),
  '{isocalendar,toordinal}': (self, { py }) => plain(self.day(py)),
  '{timestamp,time,timetz,timetuple,utctimetuple,ctime,utcoffset,tzname,dst}': (self) => plain(self),
};

const now = takingAny(() => new Moment('datetime.datetime', hole(CLOCK)));
const reading = (taint: Taint) => takingAny(() => new Data(taint));
const BOTH = 'datetime.{date,datetime}';

/** A `struct_time` is held as a datetime. */
const structTime: Model = (call) => unknown('datetime.datetime', call, call.arg(0) ? undefined : CLOCK);

export const TIME: Library = {
  '{datetime,zoneinfo,pytz,dateutil,calendar}.*': inert,
  'datetime.date': (call) => fromFields('datetime.date', call),
  'datetime.datetime': (call) => fromFields('datetime.datetime', call),
  'datetime.datetime.{now,utcnow,today}': now,
  'datetime.date.today': () => new Moment('datetime.date', hole(DAY)),
  'datetime.datetime.strptime': parsing('datetime.datetime', strptime),
  '{datetime.datetime.fromisoformat,dateutil.parser.isoparse}': parsing('datetime.datetime', fromIso),
  'datetime.date.fromisoformat': parsing('datetime.date', (text) => strptime(text, '%Y-%m-%d')),
  // It fills in what the text leaves out from today's date.
  'dateutil.parser.parse': (call) =>
    isKnownText(call.arg(0)) && !/\d{4}/.test(call.text(0)!)
      ? new Moment('datetime.datetime', hole(DAY))
      : parsing('datetime.datetime', (text, more) => (more ? undefined : fromIso(text)))(call),
  'datetime.datetime.{fromtimestamp,utcfromtimestamp,fromordinal,combine}': (call) =>
    unknown('datetime.datetime', call),
  'datetime.date.{fromtimestamp,fromordinal,fromisocalendar}': (call) => unknown('datetime.date', call),
  ...methodsOf(BOTH, (value) => value instanceof Moment, METHODS),
  ...Object.fromEntries(
    FIELDS.map((name, index) => [
      `${BOTH}.${name}`,
      property((py, self) =>
        self instanceof Moment ? numberOf(self, py, index < 3, (time) => fieldsOf(time)[index]!) : plain(),
      ),
    ]),
  ),
  '*.localize': (call) =>
    call.arg(0) instanceof Moment ? unknown('datetime.datetime', call) : call.py.compute(call, call.self),
  'datetime.timedelta': duration(Object.keys(UNITS)),
  'dateutil.relativedelta.relativedelta': duration([]),
  'calendar.monthrange': (call) => {
    const [year, month] = call.args;
    const first = typeof year === 'number' && typeof month === 'number' ? timeOf([year, month, 1]) : undefined;
    const next = first === undefined ? undefined : addMonths(first, 1);
    return next === undefined ? plain(...call.values) : tuple(call.py, [weekday(first!), (next - first!) / DAY_MS]);
  },

  'time.*': inert,
  'time.{time,time_ns,ctime,asctime,clock_gettime,clock_gettime_ns}': reading(CLOCK),
  'time.{perf_counter,monotonic,process_time,thread_time}{,_ns}': reading(RANDOM),
  'timeit.default_timer': reading(RANDOM),
  'time.sleep': nothing,
  'time.{localtime,gmtime}': structTime,
  'time.strftime': (call) => {
    const given = call.arg(1);
    const moment = given instanceof Moment ? given : unknown('datetime.datetime', call, given ? undefined : CLOCK);
    return moment.format(call.py, call.text(0) ?? '');
  },
};
