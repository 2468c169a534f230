from contextlib import nullcontext

import numpy as np
import pytest

from nnlm import course, testing
from nnlm.files.octave_arrays import WEIGHTS
from nnlm.testing import check_plugin, check_port, octave_dumps
from nnlm_plugins.ns import NegativeSampling
from tests.support import ROOT, edit, octave, torch_that_may_raise


def fprop_by_rows(words, E, W1, W2, b1, b2):
    e = E[words].reshape(len(words), -1)
    h = 0.5 + 0.5 * np.tanh((e @ W1 + b1) / 2)
    z = h @ W2 + b2
    p = np.exp(z - z.max(axis=1)[:, None])
    return e, h, p / p.sum(axis=1)[:, None]


def backprop_by_rows(words, targets, e, h, p, E, W1, W2):
    p[range(len(p)), targets] -= 1
    d = p @ W2.T * h * (1 - h)
    dE = np.zeros_like(E)
    np.add.at(dE, words, (d @ W1.T).reshape(*words.shape, -1))
    return dE, e.T @ d, h.T @ p, d.sum(axis=0), p.sum(axis=0)


ROWS = {"index_base": 0, "cases": "rows"}


def test_right_ports_pass():
    check_port(course.fprop, course.backprop)
    check_port(course.fprop, dtype="float32")  # which computes in float64 all the same
    check_port(backprop=course.backprop)
    check_port(fprop_by_rows, backprop_by_rows, **ROWS)
    check_port(fprop_by_rows, backprop_by_rows, **ROWS, dtype=np.float32)
    check_port(lambda *given: [state.astype(np.float32) for state in course.fprop(*given)])


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize(
    ("factor", "cause"), [(-1, "sign"), (1.001, "1.001 times"), (np.nan, "NaN")]
)
@pytest.mark.parametrize("part", range(5))
def test_each_gradient_is_named(part, factor, cause, dtype):
    def backprop(*given):
        return [g * factor if i == part else g for i, g in enumerate(backprop_by_rows(*given))]

    with pytest.raises(AssertionError, match=f"^{WEIGHTS[part]}_gradient .*{cause}"):
        check_port(fprop_by_rows, backprop, **ROWS, dtype=dtype)


def gradients_by_rows(words, targets, *weights):
    return backprop_by_rows(words, targets, *fprop_by_rows(words, *weights), *weights[:3])


def test_one_function_from_weights_to_gradients():
    check_port(gradients=lambda x, t, *w: course.backprop(x, t, *course.fprop(x, *w), *w[:3]))
    check_port(gradients=gradients_by_rows, **ROWS)
    check_port(gradients=gradients_by_rows, **ROWS, dtype="float32")
    with pytest.raises(AssertionError, match="^hid_to_output_weights_gradient"):  # a bias is lost
        check_port(gradients=lambda *given: gradients_by_rows(*given[:-1], 0), **ROWS)
    with pytest.raises(AssertionError, match="gradients must return 5 arrays"):
        check_port(gradients=lambda *given: None)


def test_the_wrong_layout_is_explained():
    with pytest.raises(AssertionError, match="off by one"):
        check_port(fprop_by_rows, cases="rows")
    with pytest.raises(AssertionError, match="fprop must return 3 arrays"):
        check_port(lambda *given: course.fprop(*given)[2])
    with pytest.raises(ValueError, match="needs fprop"):
        check_port()


@pytest.mark.parametrize("dump", octave_dumps())
def test_a_port_can_start_from_octaves_weights(dump, request):
    assert dump.name in request.node.name
    draw = testing.randn(dump["seed"])
    for name in WEIGHTS[:3]:
        start = dump["initial"][name]
        assert np.array_equal(dump["settings"]["init_wt"] * draw(*start.shape), start)


def test_rand_fills_a_matrix_as_octave_does(here):
    theirs = octave("rand('state', 7); rand(1, 2); printf('%.17g ', rand(2, 3)')", here)
    rand = testing.rand(7)
    rand(1, 2)
    assert rand(2, 3).ravel().tolist() == list(map(float, theirs.split()))


@pytest.fixture
def example(here, monkeypatch):
    octave("1;", here)
    monkeypatch.syspath_prepend(ROOT / "plugins/example")
    (here / "twin.m").write_text((ROOT / "plugins/example/class_softmax.m").read_text())
    return __import__("nnlm_class_softmax").ClassSoftmax


@pytest.mark.parametrize("options", [{}, {"arch": "cbow", "class_size": 1}])
def test_the_example_equals_its_octave_twin(options, example):
    check_plugin(example, octave="twin.m", **options)


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("loss += class_loss + word_loss", "loss += class_loss", "^loss in Python"),
        ("+ d_word' * rivals", "", "^d_hidden in Python"),
        ("gradients.classes += ", "gradients.classes -= ", "gradient of classes .* sign"),
        ("d_word * x, 1", "NaN * d_word * x, 1", "gradient of words holds NaN"),
        ("loss = 0;", "loss = oops;", "twin.m, line 5"),
    ],
)
def test_a_twin_that_differs_is_named(right, wrong, said, example, here):
    edit(here, right, wrong)
    with pytest.raises((AssertionError, ValueError), match=said):
        check_plugin(example, octave="twin.m")


def test_a_twin_draws_the_same_random_numbers(cli, here):
    octave("1;", here)
    (here / "noise.m").write_text("""
        function [loss, d_hidden, g] = noise(arrays, hidden, targets, options)
          loss = 0; d_hidden = 0 * hidden;
          g.output_rows = 0 * arrays.output_rows; g.output_row_bias = 0 * arrays.output_row_bias;
          for b = 1:rows(hidden)
            drawn = rand(1, options.negatives) * arrays.noise_tickets(end);
            words = 1 + lookup(arrays.noise_tickets, drawn);
            words = [targets(b), words(words != targets(b))];
            for i = 1:numel(words)
              u = arrays.output_rows(words(i), :);
              s = 1 / (1 + exp(-u * hidden(b, :)' - arrays.output_row_bias(words(i))));
              loss -= log(abs((i > 1) - s));
              d_hidden(b, :) += (s - (i == 1)) * u;
              g.output_rows(words(i), :) += (s - (i == 1)) * hidden(b, :);
              g.output_row_bias(words(i)) += s - (i == 1);
            end
          end
        end
    """)
    check_plugin(NegativeSampling(negatives=2), octave="noise.m")
    assert cli("plugins", "check", "ns", "--octave", "noise.m").out.count("ok    as in Octave") == 4
    assert "noise.m, line" in cli.refuses("plugins", "check", "softmax", "--octave", "noise.m")


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("sigmoid())", "sigmoid())", None),
        ("sigmoid())", "sigmoid()).log_softmax(1)", None),
        ("self.table(words)", "self.table(words - 1)", None),
        ("sigmoid", "relu", "hidden_layer_state is ReLU"),
        ("flatten(1)", "flatten(1).detach()", "word_embedding_weights_gradient is all zeros"),
        ("200, 250", "200, 250, bias=False", "five weights"),
    ],
)
def test_a_module_is_taken_as_it_is(right, wrong, said):
    torch, names = torch_that_may_raise(), {}
    exec((ROOT / "tests/fixtures/solutions/module.py").read_text().replace(right, wrong), names)
    module = names["Network"]()
    before = [weights.clone() for weights in module.parameters()]
    with pytest.raises(AssertionError, match=said) if said else nullcontext():
        check_port(module)
    assert all(map(torch.equal, before, module.parameters()))


@pytest.mark.parametrize("habit", ["state", "frozen", "no_grad", "inference_mode"])
@pytest.mark.long
def test_a_module_is_taken_as_people_leave_it(habit):
    torch = torch_that_may_raise()

    class Network(torch.nn.Module):
        def __init__(self, squash):
            super().__init__()
            self.table = torch.nn.Embedding(250, 50).requires_grad_(habit != "frozen")
            self.first, self.second = torch.nn.Linear(150, 200), torch.nn.Linear(200, 250)
            self.squash = squash

        def forward(self, words):
            hidden = self.squash(self.first(self.table(words).flatten(1)))
            self.states = [hidden] if habit == "state" else None
            return self.second(hidden)

    right, wrong = Network(torch.sigmoid), Network(lambda z: z.sigmoid().detach() + 0 * z)
    right(torch.zeros(100, 3, dtype=int))
    with getattr(torch, habit, torch.enable_grad)():
        check_port(right)
        with pytest.raises(AssertionError, match="embed_to_hid_weights_gradient"):
            check_port(wrong)
    assert right.table.weight.requires_grad == (habit != "frozen")
