// The sign-in page. The server trades the token for a cookie, so no script keeps it.

import { request } from './lib/api.js';
import { h } from './lib/dom.js';
import { sentence } from './lib/format.js';
import { field } from './ui/form.js';
import { brand } from './ui/parts.js';

export const signIn = token => request('POST', 'session', JSON.stringify({ token }));

/** Shows the page, with an error if there is one, and resolves to the session once a token is accepted. */
export function askForToken(error) {
  const { promise, resolve } = Promise.withResolvers();
  const token = h('input', { name: 'token', type: 'password', required: true, autocomplete: 'current-password' });
  const problem = h('p', { class: 'form-problem', role: 'alert' }, error && sentence(error.message));

  function submit(event) {
    event.preventDefault();
    signIn(token.value).then(resolve, refusal => {
      problem.textContent = sentence(refusal.message);
      token.select();
    });
  }

  document.title = 'Sign in · hwcache';
  document.body.replaceChildren(h('main', { class: 'sign-in' },
    brand(),
    h('form', { class: 'card', onsubmit: submit },
      h('h1', {}, 'Sign in'),
      field('Token', token),
      problem,
      h('button', { class: 'button primary' }, 'Sign in')),
    h('p', { class: 'quiet' },
      'The tokens are files in the server’s data folder, which ', h('code', {}, 'hwcache serve'), ' names as it starts. ',
      h('code', {}, 'admin.token'), ' lets you change things, and ', h('code', {}, 'read.token'), ' only look.'),
    h('p', {}, h('a', { href: 'me' }, 'See this device’s own use'), ', with no token.')));
  token.focus();
  return promise;
}
