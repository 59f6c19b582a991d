// Why a device or a person is restricted and until when, with the button that lifts each cause.

import { h } from '../lib/dom.js';
import { capitalised, rate, span, when } from '../lib/format.js';
import { server } from '../lib/server.js';
import { act, button, code } from '../ui/parts.js';
import { topUpDialog } from './allowance-dialogs.js';
import { changeMember } from './model.js';
import { item } from './parts.js';
import { pauseScheduleDialog } from './schedule-dialogs.js';

const symbols = { allowance: 'allowances', schedule: 'schedules', 'speed limit': 'allowances' };

/** Takes a verdict or one of its restrictions. */
const effectText = ({ state, action, rate: speed }) => state === 'blocked' || action === 'block' ? 'blocked' : `slowed to ${rate(speed)}`;

function termText(restriction, verdict) {
  const [end, now] = [Date.parse(restriction.until), server.now()];
  const lesser = effectText(restriction) !== effectText(verdict) && `${capitalised(effectText(restriction))}. `;
  return [lesser, end ? `Lifts ${when(end, now)}, in ${span(end - now)}` : 'No end is set'];
}

export function verdictCard({ verdict }, { allowances, schedules, enforcer }) {
  if (verdict.state === 'free') return null;
  const enforced = enforcer.mode === 'enforcing';
  const toneOf = ({ action }) => enforced && action === 'block' ? 'bad' : 'warn';
  const [end, now] = [Date.parse(verdict.until), server.now()];
  return h('section', { class: `card attention verdict ${toneOf(verdict.restrictions[0])}`, 'data-key': 'verdict' },
    h('header', {},
      h('h2', {}, enforced ? capitalised(effectText(verdict)) : `Would be ${effectText(verdict)}`, end > 0 && ` for another ${span(end - now)}`),
      !enforced && h('span', { class: 'quiet' }, 'with ', code('--enforce'))),
    h('ul', { class: 'items' }, verdict.restrictions.map(restriction =>
      item(`${restriction.who} ${restriction.reason} ${restriction.source}`, toneOf(restriction), symbols[restriction.reason] ?? 'block',
        capitalised(restriction.text), termText(restriction, verdict), remedy(restriction, allowances, schedules)))));
}

function remedy({ who, kind, reason, source }, allowances, schedules) {
  const cause = ({ allowance: allowances, schedule: schedules })[reason]?.find(({ id }) => id === source);
  switch (reason) {
    case 'allowance': return cause && button('Top up', () => topUpDialog(cause));
    case 'schedule': return cause && button('Pause', () => pauseScheduleDialog(cause));
    case 'denied': return button(source === who && ['device', 'address'].includes(kind) ? 'Unblock' : 'Unblock all', act(() => changeMember({ who: source }, { denied: false })));
    case 'speed limit': return button('Lift', act(() => changeMember({ who }, { speed_limit: 0 })));
    default: return null; // an automaton of the user's own asked for it
  }
}
