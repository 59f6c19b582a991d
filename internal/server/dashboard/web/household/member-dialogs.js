// The forms that change a device or a person.

import { h } from '../lib/dom.js';
import { confirmDialog, formDialog } from '../ui/dialog.js';
import { checkbox, field, options, showField } from '../ui/form.js';
import { act, button } from '../ui/parts.js';
import { toast } from '../ui/toast.js';
import { duration, speedField, speedOf } from './fields.js';
import * as model from './model.js';
import { pageOf } from './who.js';

const newPerson = 'person:'; // no name may begin so

export function editDeviceDialog(device, people) {
  formDialog({
    title: `Edit ${device.label}`,
    content: [
      field('Name', h('input', { name: 'name', value: device.name, autocomplete: 'off' })),
      field('Person', h('select', { name: 'person' },
        options([['', 'Nobody, or shared'], ...people.map(({ name }) => [name, name]), [newPerson, 'Someone new…']], device.person)),
      'A person’s allowances and schedules cover all their devices.'),
      field('Their name', h('input', { name: 'newcomer', required: true, autocomplete: 'off' })),
      checkbox('exempt', 'Exempt from the household’s limits', device.exempt, 'For an alarm or a work laptop. Its own limits and its person’s still apply.'),
    ],
    action: 'Save',
    adjust: ({ elements }) => showField(elements.newcomer, elements.person.value === newPerson),
    async submit({ name, person, newcomer, exempt }, attempt) {
      const edited = Object.entries({ name, person: newcomer ?? person, exempt: Boolean(exempt) }).filter(([key, value]) => value !== device[key]);
      if (edited.length > 0) await model.changeMember(device, { ...Object.fromEntries(edited), new_person: newcomer && true }, attempt);
    },
  });
}

/** Blocks a device or a person, or lifts such a block. A device that is unblocked becomes an exception to its person's. */
export function blockButton(member, enforcer, { brief } = {}) {
  const { label, denied } = member;
  return denied
    ? button('Unblock', act(() => model.changeMember(member, { denied: false })), { symbol: !brief && 'good', name: `Unblock ${label}` })
    : button('Block', () => blockDialog(member, enforcer), { symbol: !brief && 'block', name: `Block ${label}` });
}

function blockDialog(member, enforcer) {
  const reach = member.kind === 'person' ? 'This covers all their devices, and any that join them. The home network stays open.' : 'It can still reach the home network.';
  formDialog({
    title: `Block the Internet for ${member.label}`,
    content: [h('p', { class: 'quiet' }, enforcer.mode === 'enforcing' ? reach : 'This has no effect while the server is not enforcing.'), duration.fields('No end')],
    action: 'Block',
    kind: 'danger',
    adjust: duration.adjust,
    submit: (values, attempt) => model.changeMember(member, { denied: true, deny_seconds: duration.of(values) }, attempt),
  });
}

export function speedDialog(member) {
  formDialog({
    title: `Speed limit for ${member.label}`,
    content: [checkbox('limited', 'Limit the speed at all times', true), speedField('At most', member.speed_limit)],
    action: 'Save',
    adjust: ({ elements }) => showField(elements.megabits, elements.limited.checked),
    submit: (values, attempt) => model.changeMember(member, { speed_limit: speedOf(values) ?? 0 }, attempt),
  });
}

export function mergeDialog(device, devices) {
  const others = devices.filter(({ who }) => who !== device.who).map(({ who, label }) => [who, label]);
  formDialog({
    title: `Merge ${device.label}`,
    content: [
      h('p', { class: 'quiet' }, 'A phone that changes its MAC looks like a new device. Merged, it has the old one’s name, person and limits, and their history is joined.'),
      field('It is the same device as', h('select', { name: 'into', required: true }, options([['', 'Choose…'], ...others], device.same_as))),
    ],
    action: 'Merge',
    async submit({ into }, attempt) {
      await model.mergeDevice(device, into, attempt);
      location.hash = pageOf({ kind: 'device', who: into });
    },
  });
}

export function unmergeDialog(device, macaddr) {
  confirmDialog(`Separate ${macaddr} from ${device.label}?`, 'It becomes a device of its own again. The history so far stays here.', 'Separate',
    attempt => model.unmerge(macaddr, attempt));
}

export function forgetDialog(device) {
  formDialog({
    title: `Forget ${device.label}?`,
    content: [
      h('p', { class: 'quiet' }, 'Its name and person are lost, and it is no longer blocked. If it comes back, it counts as a new device.'),
      checkbox('erase', 'Also erase its history and the sites that it visited', false),
    ],
    action: 'Forget',
    kind: 'danger',
    async submit({ erase }, attempt) {
      const { mentions, archives } = await (erase ? model.eraseDevice : model.forgetDevice)(device, attempt);
      const left = [...mentions ?? [], ...archives ?? []];
      toast(`${erase ? 'Erased' : 'Forgot'} ${device.label}.${left.length ? ` These may still mention it: ${left.join(', ')}.` : ''}`);
      location.hash = '#/devices';
    },
  });
}
