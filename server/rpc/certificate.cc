#include "server/rpc/certificate.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>

#include "base/status_macros.h"

namespace elcano {
namespace {

// Valid from yesterday, for machines whose clocks lag.
constexpr long kDaySeconds = 24L * 60 * 60;
constexpr long kValidSeconds = kDaySeconds * 365 * 20;

template <typename T>
std::unique_ptr<T, void (*)(T*)> Own(T* object, void (*free)(T*)) {
  return {object, free};
}

absl::StatusOr<std::string> GeneratePem() {
  const auto key = Own(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const auto certificate = Own(X509_new(), X509_free);
  const auto alias = Own(X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, "DNS:elcano"),
                         X509_EXTENSION_free);
  const auto pem = Own(BIO_new(BIO_s_mem()), BIO_free_all);
  X509* const x509 = certificate.get();
  const bool made =
      key && certificate && alias && pem && X509_set_version(x509, X509_VERSION_3) &&
      ASN1_INTEGER_set(X509_get_serialNumber(x509), 1) &&
      X509_gmtime_adj(X509_getm_notBefore(x509), -kDaySeconds) &&
      X509_gmtime_adj(X509_getm_notAfter(x509), kValidSeconds) &&
      X509_NAME_add_entry_by_txt(X509_get_subject_name(x509), "CN", MBSTRING_ASC,
                                 reinterpret_cast<const unsigned char*>("elcano"), -1, -1, 0) &&
      X509_set_issuer_name(x509, X509_get_subject_name(x509)) && X509_set_pubkey(x509, key.get()) &&
      X509_add_ext(x509, alias.get(), -1) && X509_sign(x509, key.get(), EVP_sha256()) &&
      PEM_write_bio_PrivateKey(pem.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) &&
      PEM_write_bio_X509(pem.get(), x509);
  if (!made) return absl::InternalError("cannot generate a TLS certificate");
  char* data = nullptr;
  const long size = BIO_get_mem_data(pem.get(), &data);
  return std::string(data, size);
}

}  // namespace

absl::StatusOr<TlsIdentity> LoadOrCreateIdentity(const fs::path& file) {
  if (std::error_code error; !fs::exists(file, error)) {
    ASSIGN_OR_RETURN(const std::string pem, GeneratePem());
    RETURN_IF_ERROR(WriteFileAtomically(file, pem, 0600));
  }
  ASSIGN_OR_RETURN(const std::string pem, ReadFile(file));
  const size_t split = pem.find("-----BEGIN CERTIFICATE-----");
  if (split == 0 || split == std::string::npos) {
    return absl::DataLossError(file.native() + " is damaged; remove it to get a new certificate");
  }
  return TlsIdentity{pem.substr(0, split), pem.substr(split)};
}

}  // namespace elcano
