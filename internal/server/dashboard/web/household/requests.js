// Requests for more, which someone who is limited makes from their own page.

import { h } from '../lib/dom.js';
import { ago } from '../lib/format.js';
import { server } from '../lib/server.js';
import { formDialog } from '../ui/dialog.js';
import { act, button } from '../ui/parts.js';
import { toast } from '../ui/toast.js';
import { amountField, amountOf } from './fields.js';
import { decline, grant } from './model.js';
import { item } from './parts.js';
import { linkTo, personLink } from './who.js';

export function requestsCard(waiting) {
  return waiting.length > 0 && h('section', { class: 'card attention info', 'data-key': 'requests' }, h('ul', { class: 'items' }, waiting.map(request => {
    const { id, macaddr, label, person, note, asked } = request;
    const device = linkTo({ kind: 'device', who: macaddr, label });
    return item(id, 'info', 'request',
      [person ? [personLink(person), ' asks for more on ', device] : [device, ' asks for more']],
      [note && [h('q', {}, note), ' · '], ago(asked, server.now())],
      button('Grant', () => grantDialog(request), { kind: 'primary', name: `Grant ${label}` }),
      button('Decline', act(() => decline(request)), { name: `Decline ${label}` }));
  })));
}

function grantDialog(request) {
  const { label, person, needs } = request;
  formDialog({
    title: `Grant ${person || label} more`,
    content: [
      needs.includes('bytes') && amountField('bytes', 'Data to add', 'bytes', 500e6),
      needs.includes('time') && amountField('seconds', 'Time to add', 'seconds', 1800),
      needs.length === 0 && h('p', { class: 'quiet' }, `Nothing that can be topped up restricts ${label} now.`),
    ],
    action: 'Grant',
    async submit(values, attempt) {
      await grant(request, { bytes: amountOf(values, 'bytes'), seconds: amountOf(values, 'seconds') }, attempt);
      toast(`Granted the request from ${label}.`);
    },
  });
}
