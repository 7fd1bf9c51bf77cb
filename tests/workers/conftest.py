from tests.projects import project as project
