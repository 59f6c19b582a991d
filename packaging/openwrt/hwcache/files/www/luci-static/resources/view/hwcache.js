'use strict';
'require fs';
'require view';
/* global E, fs, view */

// The page in LuCI's menu. It links to the dashboard, which hwcache serves itself.

/** Returns the dashboard's address by the server's settings, or null if only the router can reach it. */
function dashboardAddress(settings) {
  const [, host, port] = /^\s*http\s*=\s*["']([\w.:[\]-]+):(\d+)["']/m.exec(settings) ?? [];
  if (!host || /^(127\.|localhost$|\[::1\]$)/.test(host)) return null;
  const scheme = /^\s*plaintext\s*=\s*true/m.test(settings) ? 'http' : 'https';
  return `${scheme}://${['0.0.0.0', '[::]'].includes(host) ? location.hostname : host}:${port}/`;
}

return view.extend({
  load: () => fs.trimmed('/etc/hwcache/hwcache.toml'),

  render(settings) {
    const address = dashboardAddress(settings);
    const setup = E('code', {}, ['hwcache setup']);
    const content = address
      ? [
          E('p', {}, [E('a', { class: 'btn cbi-button cbi-button-action', href: address, target: '_blank', rel: 'noopener' }, ['Open the dashboard'])]),
          E('p', {}, ['To sign in for the first time, run ', setup, ' on the router, and open the address that it prints.']),
        ]
      : [E('p', {}, ['The dashboard is not open to the LAN yet. Run ', setup, ' on the router.'])];
    return E('div', {}, [E('h2', {}, ['hwcache']), ...content]);
  },

  // There is nothing to save, so LuCI shows no buttons for that.
  handleSave: null,
  handleSaveApply: null,
  handleReset: null,
});
