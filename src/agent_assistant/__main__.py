from agent_assistant.cli import main

main()
