function answer = nnlm_answer(as_text)
  % What a prompt is told: 1 at first, and later nothing, which ends a loop of prompts.
  persistent asked = 0;
  answers = {1, '1'; [], ''};
  answer = answers{1 + (++asked > 20), 1 + as_text};
end
