"""k8s_certificate."""

import base64
import json

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.faultproxy import Rule
from tests.support.playbook import CHECK, DIFF, FAILS, task, warnings_of

CLIENTS = "kubernetes.io/kube-apiserver-client"
REFUSED = {
    "required: name, signer_name": {},
    "required together: signer_name, requestors": {"signer_name": CLIENTS},
    "name is empty": {"name": ""},
    "signer_name is empty": {"signer_name": "", "requestors": ["a"]},
    "requestors is empty": {"signer_name": "example.test/none", "requestors": []},
    "requestors takes the exact name": {"signer_name": "example.test/none", "requestors": ["system:node:*"]},
    "wait cannot be used with state=denied": {"name": "refused", "state": "denied", "wait": True},
}


def signing_request(name, signer, usages=("client auth",)):
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    builder = x509.CertificateSigningRequestBuilder().subject_name(subject)
    pem = builder.sign(ec.generate_private_key(ec.SECP256R1()), hashes.SHA256()).public_bytes(
        serialization.Encoding.PEM
    )
    spec = {"request": base64.b64encode(pem).decode(), "signerName": signer, "usages": usages}
    metadata = {"name": name, "labels": {"test": name.rpartition(".")[2]}}
    return {
        "apiVersion": "certificates.k8s.io/v1",
        "kind": "CertificateSigningRequest",
        "metadata": metadata,
        "spec": spec,
    }


def decisions(stage, name):
    status = stage.kube.get("csr", f"{name}.{stage.ns}")["status"]
    return [(entry["type"], entry["status"], sorted(entry)) for entry in status.get("conditions", [])]


class TestCertificates:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube, ns, signer = stage.kube, stage.ns, f"{stage.group}/manual"

        def request_as(requestor, **signers):
            items = [signing_request(f"{name}.{ns}", to) for name, to in signers.items()]
            listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
            kube("create", f"--as={requestor}", "--as-group=system:masters", "--filename=-", stdin=listed)

        request_as("node-1", a=signer, b=signer, refused=signer, elsewhere=f"{stage.group}/other")
        request_as("node-10", stranger=signer, lost=signer, yes=signer, no=signer, unwanted=signer, user=CLIENTS)
        kube.create(signing_request(f"invalid.{ns}", CLIENTS, ["server auth"]))
        kube("certificate", "approve", f"yes.{ns}")
        kube("certificate", "deny", f"no.{ns}", f"refused.{ns}")
        stage.proxy.rules.append(Rule("reset_after", method="PUT", times=1))

        def decide(name=None, **options):
            return task(
                "k8s_certificate", **{"state": "approved", **options}, **({"name": f"{name}.{ns}"} if name else {})
            )

        proxied = {"kubeconfig": stage.proxy.kubeconfig}
        by_requestor = decide(signer_name=signer, requestors=["node-1", "node-2"])
        yield stage.run(
            {
                "predicted": decide("user", wait=True) | CHECK | DIFF,
                "approved": decide("user", wait=True),
                "again": decide("user", wait=True),
                "denied": decide("unwanted", state="denied", reason="NotOurs"),
                "reversed": decide("no") | FAILS,
                "missing": decide("missing") | FAILS,
                "selected": by_requestor,
                "selected again": by_requestor,
                "no match": decide(signer_name=signer, requestors=["node"]),
                "no signer": decide("lost", wait=True, wait_timeout=0, **proxied) | FAILS,
                "signer fails": decide("invalid", wait=True, wait_timeout=100) | FAILS,
                **{
                    text: task("k8s_certificate", **{"state": "approved", **options}, **proxied) | FAILS
                    for text, options in REFUSED.items()
                },
            }
        )
        kube("delete", "csr", f"--selector=test={ns}")

    def test_decisions_are_kubectls(self, stage, results):
        assert decisions(stage, "user") == decisions(stage, "yes") != []
        assert decisions(stage, "unwanted") == decisions(stage, "no") != []
        assert stage.kube.get("csr", f"unwanted.{stage.ns}")["status"]["conditions"][0]["reason"] == "NotOurs"

    def test_check_mode_predicts_and_a_second_run_is_ok(self, results):
        assert [results[name]["changed"] for name in ("predicted", "approved", "again")] == [True, True, False]
        assert results["predicted"]["certificate"] is None
        assert results["predicted"]["diff"][0]["after"]["conditions"][0]["type"] == "Approved"

    def test_wait_returns_the_certificate(self, stage, results):
        certificate = x509.load_pem_x509_certificate(results["approved"]["certificate"].encode())
        assert certificate.subject.rfc4514_string() == f"CN=user.{stage.ns}"
        assert results["again"]["certificate"] == results["approved"]["certificate"]

    def test_named_request_must_exist_and_be_undecided(self, results):
        assert "its state is denied, which is final" in results["reversed"]["msg"]
        assert "not found" in results["missing"]["msg"]

    def test_signer_and_requestor_must_both_match(self, stage, results):
        assert [entry["name"] for entry in results["selected"]["requests"]] == [f"a.{stage.ns}", f"b.{stage.ns}"]
        assert decisions(stage, "a") == decisions(stage, "yes")
        assert decisions(stage, "stranger") == decisions(stage, "elsewhere") == []
        assert [results[name]["changed"] for name in ("selected", "selected again", "no match")] == [True, False, False]
        assert "No request of these requestors" in warnings_of(results["no match"])

    def test_timeout_reports_the_approval_even_if_its_answer_was_lost(self, stage, results):
        assert "has not issued a certificate" in results["no signer"]["msg"]
        assert results["no signer"]["changed"]
        assert decisions(stage, "lost") == decisions(stage, "yes")

    def test_failure_of_the_signer_ends_the_wait(self, results):
        assert "has failed: SignerValidationFailure" in results["signer fails"]["msg"]

    @pytest.mark.parametrize("text", REFUSED)
    def test_bad_input_is_refused_before_any_request(self, stage, results, text):
        assert text in results[text]["msg"]
        assert [path for _, path, _ in stage.proxy.log if "lost" not in path and "/events" not in path] == []
