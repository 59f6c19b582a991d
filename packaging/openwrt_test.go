package packaging

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// The feed's Makefile runs here with testdata/sdk.mk in place of OpenWrt's build system.
func TestTheFeedAndTheIPKInstallTheSameThings(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	for _, included := range []string{"rules.mk", "include/package.mk", "feeds/packages/lang/golang/golang-package.mk"} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(top, included)), 0o700))
		must(t, os.WriteFile(filepath.Join(top, included), nil, 0o600))
	}
	output(t, exec.Command(testenv.Program(t, "make"), "-C", "openwrt/hwcache", "-f", "Makefile", "-f", "../../testdata/sdk.mk", "TOPDIR="+top, "INCLUDE_DIR="+top+"/include"))

	const compare = `GO=true ./ipk amd64 /dev/null /dev/null "$0" && cd "$0" && mkdir -p ipk/data ipk/control && tar -xzf *.ipk
		tar -xzf data.tar.gz -C ipk/data --exclude=./usr/share/hwcache
		tar -xzf control.tar.gz -C ipk/control ./conffiles ./postinst-pkg ./prerm-pkg
		tar -xzOf control.tar.gz ./control | sed -n 's/^Depends: //p' | tr -d , >ipk/control/depends
		diff -rB feed ipk && test -x feed/data/etc/init.d/hwcache && test -x ipk/data/etc/init.d/hwcache`
	output(t, exec.Command("sh", "-ec", compare, top))
}

func TestLuCILinksToTheDashboard(t *testing.T) {
	t.Parallel()
	// As LuCI does, this runs the file as a function, and gives it what it requires.
	const render = `
		const source = require('fs').readFileSync('openwrt/hwcache/files/www/luci-static/resources/view/hwcache.js', 'utf8');
		const E = (tag, attributes, children) => attributes.href ?? children.join('');
		const page = new Function('view', 'fs', 'E', 'location', source)({ extend: (v) => v }, { trimmed: () => process.argv[1] }, E, { hostname: 'openwrt.lan' });
		console.log(page.render(page.load()));`
	for settings, want := range map[string]string{
		"enforce = true\nhttp = \"192.168.1.1:8987\"": "https://192.168.1.1:8987/",
		"http='[::]:9000'\nplaintext = true":          "http://openwrt.lan:9000/",
		`#http = "192.168.1.1:8987"`:                  "not open to the LAN",
		`http = "127.0.0.1:8987"`:                     "not open to the LAN",
	} {
		if got := output(t, exec.Command(testenv.Program(t, "node"), "-e", render, settings)); !strings.Contains(got, want) {
			t.Errorf("with %q the page is %q, and lacks %q", settings, got, want)
		}
	}
}
