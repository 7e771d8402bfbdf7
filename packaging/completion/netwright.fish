function __netwright_offers
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    netwright --complete $words[2..-1] "$typed" 2>/dev/null
end
complete --command netwright --arguments '(__netwright_offers)'
