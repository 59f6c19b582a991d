// Reads and changes the household through its routes, which docs/reference/http-household.md describes. The server makes
// every check and knows every default and date, so that the pages and the commands cannot disagree.
//
// A change takes a dialog's attempt. Its key lets the server tell a repeat, and its signal withdraws it.
// The `version` of what a dialog showed goes back with it, so that the server refuses a stale one.

import { cql, request, select, timely } from '../lib/api.js';
import { server } from '../lib/server.js';

const part = encodeURIComponent;

function withOptions(route, options = {}) {
  const given = new URLSearchParams(Object.entries(options).filter(([, value]) => value));
  return `household/${route}${given.size ? `?${given}` : ''}`;
}

const get = (route, options) => request('GET', withOptions(route, options));
const send = (method, route, body, attempt) => request(method, route, body, attempt && timely(attempt.signal));
const post = (route, body, attempt) => send('POST', withOptions(route), body && JSON.stringify(body), attempt);
const change = (route, body, attempt) => send('PATCH', withOptions(route), JSON.stringify({ ...body, request_id: attempt?.key }), attempt);
const remove = (route, options, attempt) => send('DELETE', withOptions(route, { ...options, request_id: attempt.key }), undefined, attempt);

/** Replaces the times of an answer with milliseconds since 1970, or 0 where there is none. */
const withTimes = (...keys) => item => ({ ...item, ...Object.fromEntries(keys.map(key => [key, Date.parse(item[key]) || 0])) });

export const byText = text => (a, b) => text(a).localeCompare(text(b), undefined, { numeric: true });

/** Returns {devices, people}. Both have a `kind`, a `who`, a `label` and the `macaddrs` whose traffic is theirs. */
export async function loadMembers() {
  const { devices, people } = await get('devices');
  const byLabel = byText(member => member.label);
  return {
    devices: devices.map(withTimes('first_seen', 'last_seen'))
      .map(device => ({ ...device, kind: 'device', who: device.macaddr, macaddrs: [device.macaddr] })).sort(byLabel),
    people: people.map(person => ({ ...person, kind: 'person', label: person.name, macaddrs: person.devices })).sort(byLabel),
  };
}

/** Changes a device or a person, or whoever else a restriction names. */
export const changeMember = ({ who, version }, body, attempt) => change(`devices/${part(who)}`, { ...body, version }, attempt);
export const forgetDevice = ({ who, version }, attempt) => remove(`devices/${part(who)}`, { version }, attempt);
export const eraseDevice = ({ who }, attempt) => send('DELETE', withOptions(`devices/${part(who)}`, { erase: true }), undefined, attempt);
export const mergeDevice = ({ who }, into, attempt) => post(`devices/${part(who)}/merge`, { into }, attempt);
export const unmerge = (macaddr, attempt) => send('DELETE', withOptions(`merged/${part(macaddr)}`), undefined, attempt);

/** Returns the allowances. One that is not counting, such as the default, has no `state`. */
export const loadAllowances = async () => (await get('allowances')).allowances.map(withTimes('paused_until', 'resets', 'runs_out'));
export const addAllowance = (who, body, attempt) => change(`allowances/${part(who)}`, { ...body, version: 'new' }, attempt);
export const changeAllowance = ({ who, id, version }, body, attempt) => change(`allowances/${part(who)}`, { ...body, id, version }, attempt);
export const removeAllowance = ({ who, id, version }, attempt) => remove(`allowances/${part(who)}`, { id, version }, attempt);

export const loadSchedules = async () => (await get('schedules')).schedules.map(withTimes('paused_until', 'starts', 'ends'));
export const changeSchedule = ({ name, who, id, version }, body, attempt) => change(`schedules/${part(name)}`, { who, ...body, id, version }, attempt);
export const removeSchedule = ({ name, id, version }, attempt) => remove(`schedules/${part(name)}`, { id, version }, attempt);

export const loadWaitingRequests = async () => (await get('requests')).requests.filter(({ state }) => state === 'waiting').map(withTimes('asked'));
export const grant = ({ id }, amounts, attempt) => post(`requests/${part(id)}/grant`, amounts, attempt);
export const decline = ({ id }) => post(`requests/${part(id)}/decline`);

export const loadUsage = () => get('usage');
export const loadHistory = options => get('history', options);
export const historyFile = options => `api/${withOptions('history', { ...options, format: 'csv' })}`;
export const importHistory = (file, hints, attempt) => request('POST', withOptions('history/import', { name: file.name, ...hints }), file, attempt.signal);

export const loadSites = options => get('sites', options);
export const loadSiteRequests = async options => (await get('sites/requests', options)).requests.map(withTimes('time'));

export const loadSettings = () => get('settings');
export const changeSettings = (body, attempt) => change('settings', body, attempt);

export const loadNotifiers = async () => (await get('notifiers')).notifiers;
export const testNotifiers = async attempt => (await post('notifiers/test', undefined, attempt)).results;

export async function loadEnforcer() {
  const [enforcer] = server.has('Enforcer') ? await select(cql`select mode, detail from Enforcer`) : [];
  return enforcer ?? { mode: 'dry-run', detail: '' };
}

/** The bytes of a {down, up}, which the server leaves out where there are none. */
export const bytesIn = volume => volume ? Number(volume.down) + Number(volume.up) : 0;

/** Returns a device's or a person's {today, month} from what loadUsage gave. */
export const usageOf = (usage, { kind, macaddr, name }) => (kind === 'person' ? usage?.people[name] : usage?.devices[macaddr]) ?? {};
