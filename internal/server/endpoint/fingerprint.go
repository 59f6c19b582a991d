package endpoint

import (
	"crypto/sha256"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Fingerprint returns the SHA-256 of a certificate in DER, as browsers show it.
func Fingerprint(certificate []byte) string {
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(certificate)), " ", ":")
}

// ReadFingerprint returns that of the certificate which a server has made in its data folder.
func ReadFingerprint(folder string) (string, error) {
	path := filepath.Join(folder, CertificateName)
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	block, _ := pem.Decode(text)
	if block == nil {
		return "", fmt.Errorf("%s holds no PEM certificate", path)
	}
	return Fingerprint(block.Bytes), nil
}
