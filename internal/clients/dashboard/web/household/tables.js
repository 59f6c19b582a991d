// Reads and changes the household's tables, which docs/household-tables.md describes.

import { cql, execute, select } from '../lib/api.js';
import { server } from '../lib/server.js';

export const personPrefix = 'person:';

/** A pause that ends at this time lasts until it is resumed. */
export const forever = Date.parse('2200-01-01T00:00:00Z');

export const byText = text => (a, b) => text(a).localeCompare(text(b), undefined, { numeric: true });

/** Returns the devices by name, each with its label, its addresses and what restricts it. */
export async function loadDevices() {
  const devices = await select(cql`select macaddr, status, name, person, hostname, first_seen, last_seen from Devices`);
  const addresses = Map.groupBy(await select(cql`select ipaddr, macaddr from Addresses order by family(ipaddr), ipaddr`), row => row.macaddr);
  const restrictions = await select(cql`select who, action from Restrictions order by action`); // a block before a throttle
  return devices.map(device => {
    const own = (addresses.get(device.macaddr) ?? []).map(row => row.ipaddr);
    const covering = ['household', device.macaddr, (personPrefix + device.person).toLowerCase(), ...own];
    const restriction = restrictions.find(({ who }) => covering.includes(who.toLowerCase()))?.action;
    return { ...device, label: device.name || device.macaddr, addresses: own, restriction };
  }).sort(byText(device => device.label));
}

/** Returns the people that devices name. As on the server, case does not tell two apart. */
export function peopleOf(devices) {
  const people = new Map(devices.filter(device => device.person).map(({ person }) => [person.toLowerCase(), person]));
  return [...people.values()].sort(byText(String));
}

/** Returns a Map from MAC to bytes in the present day or month. */
export async function loadUsage(period) {
  const longest = { day: 25, month: 31 * 24 + 1 }[period] * 3600e9;
  const rows = await select(cql`
    select macaddr, down + up as bytes from History
    where period = ${period} and start > now() - ${longest} and start = (select max(start) from History where period = ${period})`);
  return new Map(rows.map(({ macaddr, bytes }) => [macaddr, bytes]));
}

/** Returns the allowances, each with its latest status. That is missing for `default`, and for a second after one is made. */
export function loadAllowances() {
  return select(cql`
    select a.ipaddr as who, bytes, a.period, a.action, rate, extra, paused, inherited,
      name, used, allowed, state, resets, forecast, runs_out
    from Allowances a left join (
      select who, name, used, allowed, state, resets, forecast, runs_out from AllowanceStatus [range 10 seconds] group by who
    ) s on s.who = a.ipaddr`);
}

export async function loadEnforcer() {
  const [enforcer] = server.has('Enforcer') ? await select(cql`select mode, detail from Enforcer`) : [];
  return enforcer ?? { mode: 'dry-run', detail: '' };
}

export const loadAlerts = most => select(cql`select timestamp, id, kind, message from Alerts order by id desc limit ${most}`);

export const loadSettings = async () => (await select(cql`select zone, reset_day, week_start, warn_percent from Household`))[0];

/** Runs an update, and fails if its row has gone meanwhile. */
async function change(statement) {
  if ((await execute(statement)).changed === 0) throw new Error('it has been removed meanwhile');
}

export const nameDevice = (macaddr, name) => change(cql`update Devices set name = ${name} where macaddr = ${macaddr}`);
export const assignDevice = (macaddr, person) => change(cql`update Devices set person = ${person} where macaddr = ${macaddr}`);
export const setDeviceStatus = (macaddr, status) => change(cql`update Devices set status = ${status} where macaddr = ${macaddr}`);
export const forgetDevice = macaddr => execute(cql`delete from Devices where macaddr = ${macaddr}`);

/** Updates first, since an upsert would erase a top-up or a pause. */
export async function setAllowance({ who, bytes, period, action, rate }) {
  const { changed } = await execute(cql`
    update Allowances set bytes = ${bytes}, period = ${period}, action = ${action}, rate = ${rate}, inherited = false where ipaddr = ${who}`);
  if (changed > 0) return;
  await execute(cql`insert into Allowances (ipaddr, bytes, period, action, rate) values (${who}, ${bytes}, ${period}, ${action}, ${rate})`);
}

export const topUpAllowance = (who, bytes) => change(cql`update Allowances set extra += ${bytes} where ipaddr = ${who}`);
export const pauseAllowance = (who, until) => change(cql`update Allowances set paused = ${new Date(until).toISOString()} where ipaddr = ${who}`);
export const resumeAllowance = who => pauseAllowance(who, 0);
export const removeAllowance = who => execute(cql`delete from Allowances where ipaddr = ${who}`);

export const saveSettings = ({ zone, reset_day, week_start, warn_percent }) => change(cql`
  update Household set zone = ${zone}, reset_day = ${reset_day}, week_start = ${week_start}, warn_percent = ${warn_percent}`);

/** Returns an address as the tables spell it. */
export async function canonicalAddress(text) {
  const [{ address }] = await select(cql`select inet(${text}) as address`);
  if (!address || address.includes('/')) throw new Error(`“${text}” is not an IP address, such as 192.168.1.20`);
  return address;
}
